"""Personal calibration from a release's fixed `calibration_point` frames."""

import numpy as np
import pandas as pd

from gazehatch.baselines.scoring.frames import TARGET_COLUMNS

POINTS = (0, 1, 5, 9)
GAIN_SIGMA = 0.25
"""How far a person's gain and shear are expected to be from the method's own, before their points are seen."""


def calibrated(predicted: np.ndarray, truth: np.ndarray, frames: pd.DataFrame, points: int) -> np.ndarray:
    """Each participant's predictions, corrected by their first `points` calibration points. No other label is read."""
    ranks = frames["calibration_point"].to_numpy(float)
    pairs = pd.DataFrame(np.hstack([predicted, truth - predicted]))[ranks <= points].dropna()
    # A point's frames are near copies, and count as one.
    at_points = pairs.groupby([frames["participant"].to_numpy()[pairs.index], ranks[pairs.index]]).median()
    corrected, rows_of = predicted.copy(), frames.groupby("participant").indices
    for participant, own in at_points.groupby(level=0):
        seen, misses, rows = *np.hsplit(own.to_numpy(), 2), rows_of[participant]
        centre, offset = seen.mean(axis=0), misses.mean(axis=0)
        corrected[rows] += offset + (predicted[rows] - centre) @ _slopes(seen - centre, misses - offset)
    return corrected


def in_marked_fixation(frames: pd.DataFrame) -> np.ndarray:
    """Which frames are in one unbroken look at a target with a marked frame, and so are nearly copies of it."""
    place = ["session", "clip", *TARGET_COLUMNS]
    ordered = frames.reset_index(drop=True).sort_values(["session", "clip", "frame"])
    fixation = ordered[place].ne(ordered[place].shift()).any(axis=1).cumsum()
    return ordered["calibration_point"].notna().groupby(fixation).transform("any").sort_index().to_numpy()


def _slopes(seen: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """A ridge regression whose penalty follows the points' own scatter, so that noise is not taken for a gain."""
    if (spare := len(seen) - 3) < 1:
        return np.zeros((2, 2))
    residuals = misses - seen @ np.linalg.lstsq(seen, misses)[0]
    penalty = np.sum(residuals**2) / (2 * spare) / GAIN_SIGMA**2
    return np.linalg.lstsq(seen.T @ seen + penalty * np.eye(2), seen.T @ misses)[0]
