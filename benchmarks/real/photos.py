"""Real photographs as sessions of stills, through import and processing."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazehatch import api
from gazehatch.curator.media.jpeg import rgb_to_jpeg
from gazehatch.curator.storage.workspace import Workspace

LONG_SIDE_PX = 960
TABLE = {"columns": "image=image,x=x,y=y,participant=participant", "screen_px": (100, 100)}


def read_photo(path: Path) -> np.ndarray:
    image = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    scale = min(1, LONG_SIDE_PX / max(image.shape))
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def write_table(folder: Path, people: Mapping[str, Sequence[np.ndarray]]) -> Path:
    """Each person's images as a session, all with the same target."""
    rows = []
    for person, images in people.items():
        for index, image in enumerate(images):
            rows.append({"image": f"{person}-{index:04}.jpg", "x": 50, "y": 50, "participant": person})
            (folder / f"{person}-{index:04}.jpg").write_bytes(rgb_to_jpeg(image, 92))
    pd.DataFrame(rows).to_csv(folder / "stills.csv", index=False)
    return folder / "stills.csv"


def processed(path: Path, **described: object) -> pd.DataFrame:
    """The frames of a folder of videos, or of a table of stills, which by default is one from `write_table`."""
    described = described or (TABLE if path.is_file() else {})
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        api.import_recordings(workspace, path, on_notice=lambda notice: None, **described)  # type: ignore[arg-type]
        assert not api.process(workspace).failures
        return api.frames(workspace).to_pandas()
