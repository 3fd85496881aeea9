"""The keenest search for the target that we know: cut out its reflection, take the screen away, and regress."""

import cv2
import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from gazehatch.baselines.images import decode
from gazehatch.baselines.release import AREA_COLUMNS, ReleaseReader
from gazehatch.baselines.scoring.frames import TARGET_COLUMNS
from gazehatch.curator.extractors.crops import CROP_SIZE
from gazehatch.curator.extractors.detection import CROP_HALF_SIZE
from gazehatch.schemas.columns.column import SIDES

PATCH_SIZE = (8, 16)


def probe_errors(release: ReleaseReader) -> pd.DataFrame:
    """The leave-one-participant-out error as a share of the centre guess's, fitted for each tone of screen."""
    frames = release.dataset().with_format("arrow")[:].to_pandas()
    frames = frames.dropna(subset=[f"{side}_reflection_x" for side in SIDES])
    residuals = np.array([sum(_unexplained(frame, side) for side in SIDES) for frame in frames.to_dict("records")])
    centres_cm = release.sessions.loc[frames["session"], AREA_COLUMNS[:2]].to_numpy()
    targets_cm = frames[TARGET_COLUMNS].to_numpy() - centres_cm
    rows = {}
    for tone, chosen in [("bright", ~frames["dark_screen"]), ("dark", frames["dark_screen"])]:
        model, people = RidgeCV(np.logspace(1, 7, 7)), frames["participant"][chosen]
        predicted_cm = cross_val_predict(
            model, residuals[chosen], targets_cm[chosen], groups=people, cv=LeaveOneGroupOut()
        )
        error_cm, guess_cm = (
            np.linalg.norm(targets_cm[chosen] - answer, axis=1).mean() for answer in (predicted_cm, 0)
        )
        rows[tone] = {"mean_error_cm": error_cm, "frames": chosen.sum(), "of_centre_guess": error_cm / guess_cm}
    return pd.DataFrame(rows).T


def _unexplained(frame: dict, side: str) -> np.ndarray:
    """What the screen's thumbnail does not account for in its reflection."""
    iris, centre, size = (
        np.array([frame[f"{side}_{name}"] for name in names])
        for names in (("iris_x", "iris_y"), ("reflection_x", "reflection_y"), ("reflection_width", "reflection_height"))
    )
    zoom = CROP_SIZE[0] / (2 * CROP_HALF_SIZE[0] * frame[f"{side}_iris_radius"])
    in_crop = (np.array(CROP_SIZE) - 1) / 2 + zoom * (centre - iris)
    patch = cv2.getRectSubPix(decode(frame[f"{side}_eye"], grey=True), np.rint(zoom * size).astype(int), in_crop)
    seen, shown = (
        cv2.resize(np.float32(image), PATCH_SIZE, interpolation=cv2.INTER_AREA)
        for image in (patch, decode(frame["screen_thumbnail"], grey=True)[:, ::-1])
    )
    terms = np.column_stack([cv2.GaussianBlur(shown, (0, 0), 0.7).ravel(), np.ones(shown.size)])
    return seen.ravel() - terms @ np.linalg.lstsq(terms, seen.ravel())[0]
