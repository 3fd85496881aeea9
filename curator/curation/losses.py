"""The one definition of a usable frame, and why the others are lost."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gazehatch.curator.curation.check import Check, Finding, Frames
from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.study_checks import checks_in

NO_IRIS = "no_iris"


def disqualifying_flags(checks: Mapping[str, Check[Any]] = CHECKS) -> list[str]:
    return [name for name, check in checks.items() if check.disqualifies]


def is_good(frames: Frames) -> np.ndarray:
    """Both irises and no disqualifying flag. Clearing a flag cannot bring back an eye that was never found."""
    flagged = np.any([frames[name] for name in disqualifying_flags(frames.checks)], axis=0)
    return np.isfinite(frames.both_eyes("iris_x")).all(axis=0) & ~flagged


class Undecided(NamedTuple):
    """For each frame, all that its verdict depends on but the curators' acceptances and rejections."""

    is_good: np.ndarray
    unlabelled: np.ndarray
    fails: np.ndarray
    held: np.ndarray


def before_decisions(frames: Frames, findings: list[Finding]) -> Undecided:
    fails, held = np.full(frames.count, any(each.fails for each in findings)), np.zeros(frames.count, bool)
    for finding in (each for each in findings if each.holds):
        held |= ~frames.cleared[finding.flag] if finding.flag else True
    return Undecided(is_good(frames), ~frames.labelled, fails, held)


def verdict(undecided: Undecided, accepted: np.ndarray, rejected: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that follow the flags. A held session has `session_failed` too, so one column keeps both out."""
    good, unlabelled, fails, held = undecided
    failed = ~accepted & (fails | held)
    losses = {"unlabelled": unlabelled, "session_failed": failed, "rejected": rejected}
    return losses | {"session_held": failed & ~fails, "usable": good & ~(unlabelled | failed | rejected)}


def loss_reasons(checks: Mapping[str, Check[Any]] = CHECKS) -> list[str]:
    """The columns that say why a frame is not usable. A loss is counted under the first that holds."""
    return ["rejected", *disqualifying_flags(checks), "unlabelled", "session_held", "session_failed"]


def count_losses(frames: pa.Table) -> dict[str, int]:
    """Judged frames that are not usable, each under the first reason that applies. The largest loss comes first."""
    unexplained = ~frames["usable"].to_numpy()
    losses = {}
    for reason in loss_reasons(checks_in(frames)):
        lost = unexplained & frames[reason].to_numpy()
        losses[reason] = int(np.count_nonzero(lost))
        unexplained &= ~lost
    for name in (name for name, check in CHECKS.items() if check.explains_no_iris):
        losses[name] = int(np.count_nonzero(unexplained & frames[name].to_numpy()))
        unexplained &= ~frames[name].to_numpy()
    losses[NO_IRIS] = int(np.count_nonzero(unexplained))
    return {reason: count for reason, count in sorted(losses.items(), key=lambda loss: -loss[1]) if count}
