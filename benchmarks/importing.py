"""What importing stills costs, against hashing and copying the same files."""

import argparse
import hashlib
import io
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from gazehatch import api
from gazehatch.cli.output import print_rows
from gazehatch.curator.storage.workspace import Workspace


def write_stills(folder: Path, count: int, people: int) -> list[Path]:
    """JPEG files of 640 x 480 and a webcam's size in bytes. Each holds its number, so that no two are the same."""
    random, encoded = np.random.default_rng(0), io.BytesIO()
    Image.fromarray(random.integers(0, 255, (48, 64, 3), np.uint8)).resize((640, 480)).save(encoded, "JPEG", quality=60)
    (folder / "images").mkdir(parents=True)
    paths, rows = [folder / "images" / f"{index:06}.jpg" for index in range(count)], ["image,x,y,participant"]
    for index, (path, (x, y)) in enumerate(zip(paths, random.random((count, 2)), strict=True)):
        path.write_bytes(encoded.getvalue()[:-2] + b"\xff\xfe\0\x08%06d\xff\xd9" % index)
        rows.append(f"images/{path.name},{x:.5f},{y:.5f},P{index * people // count}")
    (folder / "stills.csv").write_text("\n".join(rows))
    return paths


def hash_and_copy(paths: list[Path], folder: Path) -> None:
    folder.mkdir()
    for path in paths:
        hashlib.sha256(path.read_bytes()).hexdigest()
        shutil.copyfile(path, folder / path.name)


def timed(work: Callable[[], object]) -> np.ndarray:
    """Seconds of CPU, and by the clock."""
    os.sync()
    start = time.process_time(), time.perf_counter()
    work()
    return np.subtract((time.process_time(), time.perf_counter()), start)


def measure(count: int, people: int, scratch: Path) -> dict[str, object]:
    paths = write_stills(scratch / "lab", count, people)
    plain_s = timed(lambda: hash_and_copy(paths, scratch / "copies"))
    shutil.rmtree(scratch / "copies")
    columns = "image=image,x=x,y=y,participant=participant"
    with Workspace(scratch / "workspace") as workspace:
        table = scratch / "lab" / "stills.csv"
        own_s = timed(
            lambda: api.import_recordings(workspace, table, columns=columns, screen_px="1920x1080", units="fraction")
        )
    return {
        "stills": count,
        "people": people,
        "kB each": round(paths[0].stat().st_size / 1000),
        "hash and copy, CPU s": round(plain_s[0], 2),
        "import, CPU s": round(own_s[0], 2),
        "ratio": round(own_s[0] / plain_s[0], 2),
        "ratio by the clock": round(own_s[1] / plain_s[1], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stills", type=int, default=20_000)
    count, rows = parser.parse_args().stills, []
    for people in (1, 40):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(count, people, Path(scratch)))
    print_rows(rows, as_json=False)


if __name__ == "__main__":
    main()
