"""How far an eye is open, as the share of the iris's height that the lids leave free."""

import math

import numpy as np

from gazehatch.curator.extractors.eye_network import EyeEstimate
from gazehatch.curator.extractors.landmarks import Landmarks
from gazehatch.curator.extractors.parameters.measurement import IrisParameters


def measure_openness(face: Landmarks, side: str, estimate: EyeEstimate, parameters: IrisParameters) -> float:
    """The network's and the mesh's, each weighted by its precision.

    The mesh is the steadier in a poor image, but it misses a lid that is half down and never quite shuts one.
    """
    gaps_px = np.linalg.norm((face[f"{side}_upper_lid"] - face[f"{side}_lower_lid"])[:, :2], axis=1)
    of_mesh = min(gaps_px.mean() * parameters.iris_widths_per_span / face.eye_span, 1)
    mesh_share = 1 / (1 + (parameters.mesh_openness_error / estimate.openness_error) ** 2)
    return float(estimate.openness + mesh_share * (of_mesh - estimate.openness))


def shut_eyes(estimates: dict[str, EyeEstimate], parameters: IrisParameters) -> set[str]:
    """The sides whose lids meet. Of an eye that glare hides, that is unknown."""
    seen = {side: each.shut for side, each in estimates.items() if each.hidden <= parameters.max_hidden_share}
    if len(seen) == len(estimates) and math.sqrt(math.prod(seen.values())) > parameters.max_blink_probability:
        return set(seen)
    return {side for side in seen if seen[side] > parameters.max_wink_probability}
