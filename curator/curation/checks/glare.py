"""Light that glasses mirror over an iris. It costs a frame only where it hides the iris, which is then null."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gazehatch.curator.curation.check import NOTABLE_SHARE, Check, Finding, Frames
from gazehatch.schemas.protocol import Thresholds


class GlareThresholds(Thresholds):
    max_glare: float = Field(default=0.6, ge=0, le=1)
    """Glare is flagged when it lies on more than this share of an iris, and wherever it hides one."""


def find(frames: Frames, thresholds: GlareThresholds) -> np.ndarray:
    return _hidden(frames) | (frames.both_eyes("glare_share") > thresholds.max_glare).any(axis=0)


def findings(frames: Frames, thresholds: GlareThresholds) -> Iterator[Finding]:
    if (share := _hidden(frames).mean()) > NOTABLE_SHARE:
        reason = f"Light mirrored in glasses hid an iris in {share:.0%} of frames. Tilting them or the screen helps."
        yield Finding("glare", reason)


def _hidden(frames: Frames) -> np.ndarray:
    return (frames.both_eyes("iris_hidden") == 1).any(axis=0)


CHECK = Check(
    name="glare",
    meaning="Light mirrored in glasses lies over an iris. The frame stays usable unless it hides the iris",
    reason="Glasses mirror a screen or a lamp over an iris.",
    find=find,
    thresholds=GlareThresholds,
    findings=findings,
    disqualifies=False,
    explains_no_iris=True,
)
