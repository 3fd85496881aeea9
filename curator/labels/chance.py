"""Whether a log explains a signal better than chance does.

A blink can coincide with one dissolve, and a wrong log with several. Such noise follows no simple law, so chance is
measured: by the same fit with the log shifted to delays that no camera has.
"""

import numpy as np

from gazehatch.schemas.contract import Contract

SHIFTS_MS = np.r_[0, np.arange(-3000.0, 3000, 50)]
"""From the delay that was found: first none, and then its rivals."""
ALIKE_CORRELATION = 0.5


class ChanceParameters(Contract):
    max_ratio: float = 0.45
    """No shift may have more than this share of the evidence."""
    max_alike_ratio: float = 1.3
    """The limit for a shift that predicts much the same light, such as a whole period of a repeating pattern."""


def beats_chance(evidence: np.ndarray, light: np.ndarray, parameters: ChanceParameters) -> bool:
    """Both have a row for each of `SHIFTS_MS`: its evidence, and the changes of light that it predicts."""
    sizes = np.linalg.norm(light, axis=1)
    is_alike = light @ light[0] > ALIKE_CORRELATION * sizes * sizes[0]
    ratios = np.where(is_alike, parameters.max_alike_ratio, parameters.max_ratio)
    return bool((evidence < ratios * evidence[0])[1:].all())
