"""How far an eye is open, as the share of the iris's height that the lids leave free, and when it is shut."""

import math
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from gazehatch.curator.extractors.eye_network import EyeEstimate
from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.parameters.measurement import IrisParameters
from gazehatch.schemas.columns.column import SIDES


class LidReading(NamedTuple):
    """Of one eye, or of both together."""

    openness: float
    mesh_openness: float
    shut_probability: float


def read_lids(face: Landmarks, side: str, estimate: EyeEstimate, parameters: IrisParameters) -> LidReading:
    """Openness is the network's and the mesh's, each weighted by its precision.

    The mesh is the steadier in a poor image, but it misses a lid that is half down and never quite shuts one.
    """
    gaps_px = np.linalg.norm((face[f"{side}_upper_lid"] - face[f"{side}_lower_lid"])[:, :2], axis=1)
    of_mesh = min(float(gaps_px.mean()) * parameters.iris_widths_per_span / face.eye_span, 1)
    mesh_share = 1 / (1 + (parameters.mesh_openness_error / estimate.openness_error) ** 2)
    return LidReading(estimate.openness + mesh_share * (of_mesh - estimate.openness), of_mesh, estimate.shut)


class Lids:
    """Judges a video's frames in order, each against the person's recent ones. A still has no such frames."""

    def __init__(self, parameters: IrisParameters) -> None:
        self._parameters = parameters
        self._recent: list[LidReading] = []

    def judge(self, eyes: dict[str, LidReading]) -> tuple[dict[str, float], set[str]]:
        """The openness of each eye that glare does not hide, and the sides whose lids meet."""
        openness = {side: each.openness for side, each in eyes.items()}
        shut = {side for side, each in eyes.items() if each.shut_probability > self._parameters.max_wink_probability}
        if len(eyes) < len(SIDES):
            return openness, shut
        _, of_mesh, probabilities = zip(*eyes.values(), strict=True)
        both = LidReading(fmean(openness.values()), min(of_mesh), math.sqrt(math.prod(probabilities)))
        if self._blinks(both):
            shut = set(SIDES)
        if shut and self._mesh_sees_open_eyes(both):
            openness, shut = {side: each.mesh_openness for side, each in eyes.items()}, set()
        self._recent.append(both._replace(openness=fmean(openness.values())))
        del self._recent[: -self._parameters.max_recent_frames]
        return openness, shut

    def _usual(self) -> LidReading | None:
        has_enough = len(self._recent) >= self._parameters.min_recent_frames
        return LidReading(*map(median, zip(*self._recent, strict=True))) if has_enough else None

    def _blinks(self, both: LidReading) -> bool:
        parameters = self._parameters
        if both.shut_probability <= min(parameters.max_dip_probability, parameters.max_blink_probability):
            return False
        # Eyes that have mostly looked shut are no reference.
        if (usual := self._usual()) and usual.shut_probability <= parameters.max_blink_probability:
            return both.openness < parameters.max_dip_share * usual.openness
        return both.shut_probability > parameters.max_blink_probability

    def _mesh_sees_open_eyes(self, both: LidReading) -> bool:
        """The network can take heavy make-up or a deep shadow for the lashes of a shut eye."""
        parameters = self._parameters
        if not (usual := self._usual()):
            return both.mesh_openness > parameters.max_shut_mesh_openness[1]
        is_misled = usual.shut_probability > parameters.max_blink_probability
        share = parameters.max_dip_share if is_misled else parameters.max_mesh_dip_share
        return both.mesh_openness > max(share * usual.mesh_openness, parameters.max_shut_mesh_openness[0])
