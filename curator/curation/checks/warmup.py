"""Eyes on their way: at the start of a path, which HiFiGaze drops, and after a target has jumped."""

import numpy as np
from pydantic import Field

from gazehatch.curator.curation.check import Check, Frames
from gazehatch.schemas.protocol import Thresholds


class WarmupThresholds(Thresholds):
    warmup_ms: float = Field(default=500, ge=0)
    """Frames this soon after a path's start or a target's jump are dropped, while the eyes catch up with the target."""


def find(frames: Frames, thresholds: WarmupThresholds) -> np.ndarray:
    starting = frames.moving & (frames["clip_time_ms"] < thresholds.warmup_ms)
    return starting | (frames["target_age_ms"] < thresholds.warmup_ms)


CHECK = Check(
    name="warmup",
    meaning="The eyes were still catching up with the target",
    reason="The target had only just started or jumped, and the eyes were still catching up.",
    find=find,
    thresholds=WarmupThresholds,
    title="Warm-up",
    expected=True,
)
