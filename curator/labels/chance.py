"""Whether a log explains a signal better than chance does.

A blink can coincide with one dissolve, and a wrong log with several. Such noise follows no simple law, so chance is
measured: by the same fit with the log shifted to delays that no camera has.
"""

import numpy as np

from gazehatch.schemas.contract import Contract

ALIKE_CORRELATION = 0.5


class ChanceParameters(Contract):
    reach_ms: float = 3000
    """The log is shifted by up to this much, either way."""
    step_ms: float = 50
    max_ratio: float = 0.45
    """No shift may have more than this share of the evidence."""
    max_alike_ratio: float = 1.3
    """The limit for a shift that predicts much the same light, such as a whole period of a repeating pattern."""

    def delays_around(self, delay_ms: float) -> np.ndarray:
        """That delay, and then its rivals."""
        return delay_ms + np.r_[0, np.arange(-self.reach_ms, self.reach_ms, self.step_ms)]


def beats_chance(evidence: np.ndarray, light: np.ndarray, parameters: ChanceParameters) -> bool:
    """Both have a row for each of `delays_around`: its evidence, and the changes of light that it predicts."""
    sizes = np.linalg.norm(light, axis=1)
    is_alike = light @ light[0] > ALIKE_CORRELATION * sizes * sizes[0]
    ratios = np.where(is_alike, parameters.max_alike_ratio, parameters.max_ratio)
    return bool((evidence < ratios * evidence[0])[1:].all())
