"""The 3D labels against the simulator's truth, with a stated focal length and head turns of up to 30 degrees."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real.photos import processed
from gazehatch.cli.output import print_rows
from gazehatch.curator.geometry.normalization import angle_between_deg
from gazehatch.curator.geometry.rotations import rodrigues_vectors, rotation_matrices
from gazehatch.simulator.cases import draw_case
from gazehatch.simulator.recording import write_recording
from gazehatch.simulator.truth import vectors

CASES = {"phone": (), "mirrored": ("mirrored",), "camera at the bottom": ("camera_below",), "webcam": ("webcam",)}
FIRST_SEED = 1000
"""The head fit's correction was fitted to other people."""


def label_errors(folder: Path, seed: int, *cases: str) -> pd.DataFrame:
    """A row a frame of a clip in which the head swings through its whole range."""
    size = {} if "webcam" in cases else {"frame_size": (720, 1280)}
    scene = draw_case(seed, "turning", *cases, states_focal=True, turn_period_s=1.0, **size)
    frames = processed(write_recording(folder, scene, clips=1, seconds=1.5))
    truth = pd.read_csv(folder / "truth.csv")
    labelled = frames["gaze_direction"].notna().to_numpy()

    def both(name: str) -> tuple[np.ndarray, np.ndarray]:
        return np.stack(frames[name][labelled]), vectors(truth[labelled], name)

    measured, true = map(rotation_matrices, both("head_rotation"))
    turns_deg = np.degrees(rodrigues_vectors(true.swapaxes(1, 2) @ measured))
    return pd.DataFrame(
        {
            "direction_deg": angle_between_deg(*both("gaze_direction")),
            "head_deg": np.linalg.norm(turns_deg, axis=1),
            **dict(zip(("pitch_deg", "yaw_deg", "roll_deg"), np.abs(turns_deg).T, strict=True)),
            **{
                name: np.linalg.norm(np.subtract(*both(name)), axis=1)
                for name in ("gaze_origin_mm", "head_translation_mm", "target_mm")
            },
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=5, help="For each case.")
    people, results = parser.parse_args().people, []
    for number, (name, cases) in enumerate(CASES.items()):
        with tempfile.TemporaryDirectory() as folder:
            seeds = range(FIRST_SEED + number * people, FIRST_SEED + (number + 1) * people)
            errors = pd.concat(label_errors(Path(folder, str(seed)), seed, *cases) for seed in seeds)
        tails = errors[["direction_deg", "head_deg"]].quantile(0.95).add_suffix("_p95")
        results.append({"case": name, "frames": len(errors), **errors.mean().round(2), **tails.round(2)})
    print_rows(results, as_json=False)


if __name__ == "__main__":
    main()
