"""Labels whose timing is unsure: a moment that the display log does not cover, or a latency that was assumed."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from gazehatch.curator.curation.check import Check, Finding, Frames
from gazehatch.schemas.protocol import Thresholds


class DisplayGapThresholds(Thresholds):
    max_refresh_gap_ms: float = Field(default=120, gt=0)
    """The display log has a gap where refreshes are further apart than this."""


def findings(frames: Frames, thresholds: Thresholds) -> Iterator[Finding]:
    if not frames.labelled.any():
        return
    if (frames.equals("latency_source", "default") & frames.moving).any():
        reason = (
            f"The screens' light did not show the camera's latency, so {frames['latency_ms'][0]:.0f} ms is assumed. "
            "A moving target's label may be off by the distance that it covers in 50 ms."
        )
        yield Finding("latency_default", reason)
    elif (frames.equals("latency_source", "none") & frames.moving & np.isfinite(frames["clip_time_ms"])).any():
        reason = (
            "Each frame has its own row's target, since the camera's latency is unknown. A moving target's label may "
            "be ahead by the distance that it covers in 100 ms. If you know the latency, import with --latency-ms."
        )
        yield Finding("latency_default", reason)


CHECK = Check(
    name="display_gap",
    meaning="The display log has a gap, so the label is unsure",
    reason="The page stopped drawing for a moment, so the target's place is unsure.",
    find=lambda frames, thresholds: frames["refresh_gap_ms"] > thresholds.max_refresh_gap_ms,
    thresholds=DisplayGapThresholds,
    findings=findings,
)
