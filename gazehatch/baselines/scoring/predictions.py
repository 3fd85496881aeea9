"""`gazehatch evaluate`: a table of anyone's predictions, joined to a release by `frame_id`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gazehatch.baselines.release import ReleaseReader
from gazehatch.baselines.report import BaselineReport
from gazehatch.baselines.scoring.frames import ANGLE_COLUMNS, PREDICTED_COLUMNS, labelled, scored_columns, scored_frames
from gazehatch.baselines.scoring.gaze_report import describe_gaze
from gazehatch.baselines.scoring.sight_lines import SightLines, Space
from gazehatch.curator.csv_reader import normal_name, read_rows
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput

POINT, ANGLES = ["x_cm", "y_cm"], ["pitch_rad", "yaw_rad"]
NO_NUMBER = ("nan", "none", "null", "na", "n/a")
MAX_ANGLE_RAD = np.pi
MISTAKEN_ANGLES_SHARE = 0.7
"""Angles whose error falls to this share when read in the other space were probably meant in that one."""


def evaluate_predictions(release: ReleaseReader, path: Path, split: str | None, angles: Space) -> BaselineReport:
    predicted = read_predictions(path)
    space = "screen" if list(predicted) == POINT else angles
    columns = scored_columns(release, "labels")
    if "frame_id" not in columns:
        raise BadInput(f"{release.name} was made before frames had a frame_id. Make a new version of the release.")
    frames = scored_frames(release.arrow_table("labels", columns))
    frames["row"] = predicted.index.get_indexer(frames["frame_id"])
    given = frames["row"] >= 0
    unknown = len(predicted) - int(given.sum())
    if not given.any():
        raise BadInput(
            f"No frame_id of {path.name} is in {release.name}. The file's first is {predicted.index[0]!r}, and the "
            f"release's {frames['frame_id'][0]!r}. Copy them from the release that you predicted on."
        )
    splits = [split] if split else frames.loc[given, "split"].unique().tolist()
    if not given[frames["split"].isin(splits)].any():
        raise BadInput(f"{path.name} has no frame of the split {split!r}, only of: {_names(frames['split'][given])}.")

    frames = labelled(frames[frames["split"].isin(splits)], release)
    frames = frames[np.isfinite(SightLines(frames, release.sessions, space).truth).all(axis=1)]
    values = predicted.reset_index(drop=True).reindex(frames["row"]).to_numpy()
    if not np.isfinite(values).all(axis=1).any():
        raise BadInput(f"No row of {path.name} has both {' and '.join(predicted)} for a frame with such a label.")
    frames[PREDICTED_COLUMNS if space == "screen" else ANGLE_COLUMNS] = values

    report = BaselineReport("evaluate", f"Evaluation of {path.name}", release.title, frames["synthetic"].any())
    report.settings |= {"predictions": path.name, "space": space, "splits": splits, "rows_not_in_release": unknown}
    errors = describe_gaze(report, release, frames.assign(method=path.stem), space)
    report.headline(**{name: None for name in ("mean_error_cm", "mean_error_deg") if name not in report.figures})
    if "train" in splits:
        report.warn("Frames of the train split are scored. If the model learnt from them, add --split test.")
    if unknown:
        report.warn(f"Not scored, since the release has no usable frame of that frame_id: {counted(unknown, 'row')}.")
    if space != "screen":
        other: Space = "camera" if space == "normalized" else "normalized"
        other_deg = np.nanmean(SightLines(frames, release.sessions, other).errors(values)[1])
        if other_deg < MISTAKEN_ANGLES_SHARE * errors["error_deg"].mean():
            report.warn(f"With --angles {other}, the error would be {other_deg:.1f} degrees. Did you mean that?")
    return report


def read_predictions(path: Path) -> pd.DataFrame:
    """Either POINT or ANGLES, indexed by `frame_id`. A frame without a prediction is NaN."""
    rows = _read_parquet(path) if path.suffix.lower() in (".parquet", ".pq") else _read_csv(path)
    kinds = [pair for pair in (POINT, ANGLES) if set(pair) <= set(rows)]
    if "frame_id" not in rows or len(kinds) != 1:
        problem = "has both kinds of prediction. Keep" if len(kinds) == 2 else "needs the column frame_id, and"
        raise BadInput(f"{path.name} {problem} either x_cm and y_cm, or pitch_rad and yaw_rad.")
    try:
        predicted = rows[kinds[0]].astype(float).set_axis(rows["frame_id"].astype(str))
    except (TypeError, ValueError) as error:
        raise BadInput(f"{path.name}: {' and '.join(kinds[0])} must each hold one number a row.") from error
    if predicted.empty:
        raise BadInput(f"{path.name} has no rows.")
    if (repeated := predicted.index.duplicated()).any():
        raise BadInput(f"{path.name} has frame_id {predicted.index[repeated][0]!r} twice. Give a frame one row.")
    if np.isinf(predicted).any(axis=None):
        raise BadInput(f"{path.name} has an infinite value. Leave the cell empty for a frame without a prediction.")
    if kinds[0] == ANGLES and (largest := predicted.abs().max(axis=None)) > MAX_ANGLE_RAD:
        raise BadInput(f"{path.name} has an angle of {largest:g}, which looks like degrees. Give radians.")
    return predicted


def _read_csv(path: Path) -> pd.DataFrame:
    rows = read_rows(path, ["frame_id"], [*POINT, *ANGLES], optional=[*POINT, *ANGLES], no_number=NO_NUMBER)
    return pd.DataFrame(row.cells for row in rows)


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path)
        named = {normal_name(name): name for name in file.schema_arrow.names}
        wanted = [name for name in ("frame_id", *POINT, *ANGLES) if name in named]
        return file.read([named[name] for name in wanted]).rename_columns(wanted).to_pandas(ignore_metadata=True)
    except pa.ArrowException as error:
        raise BadInput(f"{path.name} is not a whole Parquet file: {error}") from error


def _names(values: pd.Series) -> str:
    return ", ".join(values.unique())
