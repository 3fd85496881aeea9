"""A release's markers, one calibration for each session, and the error in degrees that follows from it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazehatch.baselines.images import decode
from gazehatch.baselines.release import ReleaseReader
from gazehatch.baselines.report import BaselineReport
from gazehatch.baselines.scoring.frames import PREDICTED_COLUMNS, TARGET_COLUMNS
from gazehatch.baselines.scoring.gaze_report import describe_gaze
from gazehatch.curator.geometry.screen import CSS_REFERENCE_PX_CM
from gazehatch.schemas.columns.column import SIDES
from gazehatch.schemas.errors import BadInput

MIN_MARKERS = 4


def read_rows(release: ReleaseReader, config: str) -> pd.DataFrame:
    return release.dataset(config).with_format("arrow")[:].to_pandas()


def read_markers(release: ReleaseReader, distance_cm: float | None) -> pd.DataFrame:
    """The markers of sessions with enough of them, and the `distance_cm` that each session was seen from."""
    markers = read_rows(release, "markers").dropna(subset=["target_x_px", "target_y_px"])
    markers = markers[markers.groupby("session")["cue"].transform("size") >= MIN_MARKERS].reset_index(drop=True)
    if markers.empty:
        raise BadInput(f"No session of {release.name} has {MIN_MARKERS} usable markers. Collect with `fixation-grid`.")
    screens = release.table("sessions", ["session", "screen_width_mm", "screen_width_px"]).set_index("session")
    cm_per_px = markers["session"].map(screens["screen_width_mm"] / screens["screen_width_px"] / 10).astype(float)
    markers["placed"], markers["sized"] = markers[TARGET_COLUMNS].notna().all(axis=1), cm_per_px.notna()
    # An error is a difference on the screen, so it needs the screen's scale but not the camera's position.
    scale = cm_per_px.fillna(CSS_REFERENCE_PX_CM)
    from_corner = markers[["target_x_px", "target_y_px"]].mul(scale, axis=0) * np.array([1, -1])
    markers[TARGET_COLUMNS] = np.where(markers[["placed"]], markers[TARGET_COLUMNS].astype(float), from_corner)
    measured_cm = markers.groupby("session")["distance_mm"].transform("median") / 10
    return markers.assign(distance_cm=distance_cm or measured_cm)


def sittings(markers: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (own for _, own in markers.groupby("session"))


def averaged_eyes(markers: pd.DataFrame) -> np.ndarray:
    """Each marker's averaged eye images, shaped (markers, 2, 36, 60)."""
    return np.stack([[decode(cell, grey=True) for cell in markers[f"{side}_average"]] for side in SIDES], axis=1)


def single_eyes(row: pd.Series) -> np.ndarray:
    """The eye images of one marker or one word, shaped (frames, 2, 36, 60)."""
    return np.stack([[decode(cell, grey=True) for cell in row[f"{side}_frames"]] for side in SIDES], axis=1)


def scored(markers: pd.DataFrame, method: str, predicted_cm: np.ndarray) -> pd.DataFrame:
    """Predictions as `describe_gaze` takes them, with the paper's error: arctan(miss on screen / viewing distance)."""
    miss_cm = np.linalg.norm(predicted_cm - markers[TARGET_COLUMNS].to_numpy(float), axis=1)
    rows = markers[["participant", "session", "placed", *TARGET_COLUMNS]].copy()
    rows[PREDICTED_COLUMNS] = predicted_cm
    return rows.assign(
        method=method, error_cm=miss_cm, error_deg=np.degrees(np.arctan(miss_cm / markers["distance_cm"]))
    )


def degrees_by(predictions: pd.DataFrame, *keys: str) -> pd.DataFrame:
    errors = predictions.groupby(list(keys), sort=False)["error_deg"]
    return errors.agg(mean_error_deg="mean", median_error_deg="median", markers="count").reset_index()


def describe_errors(
    report: BaselineReport, release: ReleaseReader, markers: pd.DataFrame, predictions: pd.DataFrame
) -> None:
    """Adds how the errors were scaled, and how they spread over people and the screen. The first method leads."""
    if distance_cm := report.settings["distance_cm"]:
        report.note(f"Degrees are arctan(error on screen / {distance_cm:g} cm).")
    else:
        report.note(
            "Degrees are arctan(error on screen / viewing distance). The distance comes from the iris's size and may "
            "be a fifth off where the focal length is assumed; --distance-cm gives a measured one."
        )
    if unsized := markers.loc[~markers["sized"], "session"].nunique():
        report.note(
            f"Sessions with a screen of unknown size: {unsized}. They are scaled at 96 CSS pixels an inch, which "
            "overstates the error on most laptops and on every phone."
        )
    report.table("degrees_by_participant", "Degrees by participant", degrees_by(predictions, "participant", "method"))
    if predictions["placed"].any():
        describe_gaze(report, release, predictions[predictions["placed"]])
    if not predictions["placed"].all():
        report.note("Centimetres by method, device and place leave out sessions whose camera's place is unknown.")
    report.headline(mean_error_cm=predictions.groupby("method", sort=False)["error_cm"].mean().iloc[0])
