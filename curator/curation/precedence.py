"""Which decision wins: what a list of decisions, oldest first, means for each frame of a session."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from gazehatch.curator.curation.bitmaps import to_mask
from gazehatch.curator.curation.check import Frames
from gazehatch.schemas.sources import ProcessedSession
from gazehatch.schemas.tables.decisions import Decision

PARTICIPANT, SESSION, CLIP, FRAMES = SCOPES = range(4)
"""What a decision covers, from the widest to the narrowest."""


Rows = slice | np.ndarray
"""An index into a session's frames."""


def scope_of(decision: Decision) -> int:
    if decision.frames:
        return FRAMES
    return sum(part is not None for part in (decision.session_id, decision.clip_ordinal, decision.first_frame))


def is_on_whole(decision: Decision) -> bool:
    """Whether it accepts or rejects a session or a participant, and not a part or a flag."""
    return scope_of(decision) <= SESSION and decision.flag is None


def lifted_scopes(acceptance: Decision) -> range:
    """Accepting lifts earlier rejections that were as wide or wider.

    So accepting a session keeps its rejected frames out. A rejected participant comes back only as a whole, so that no
    bulk decision on sessions does it by accident.
    """
    scope = scope_of(acceptance)
    return range(min(scope, SESSION), scope + 1)


def rows_of(session: ProcessedSession, decision: Decision) -> Rows:
    if decision.frames:
        bitmaps, joined = decision.frames.bitmaps, 0
        for clip in reversed(session.clips):
            joined = joined << clip.frame_count | bitmaps.get(clip.ordinal, 0) & (1 << clip.frame_count) - 1
        return to_mask(joined, session.frame_count)
    if decision.clip_ordinal is None:
        return slice(None)
    start = 0
    for clip in session.clips:
        if clip.ordinal == decision.clip_ordinal:
            stop = clip.frame_count if decision.last_frame is None else min(decision.last_frame + 1, clip.frame_count)
            return slice(start + (decision.first_frame or 0), start + stop)
        start += clip.frame_count
    return slice(0)


def overrule_flags(flags: Frames, session: ProcessedSession, decisions: Iterable[Decision]) -> None:
    """The latest decision on a flag wins, but none lifts what a check that is not clearable found."""
    found = {name: flags[name].copy() for name, check in flags.checks.items() if not check.clearable}
    for decision in decisions:
        if decision.flag is not None and decision.flag in flags.checks:
            rows = rows_of(session, decision)
            flags[decision.flag][rows] = decision.verdict == "reject"
            flags.cleared[decision.flag][rows] = decision.verdict == "accept"
    for name, flagged in found.items():
        flags[name][flagged] = True


def accepted_and_rejected(session: ProcessedSession, decisions: Iterable[Decision]) -> tuple[np.ndarray, np.ndarray]:
    """Which frames a curator accepted, and which stand rejected."""
    return _apply(decisions, sum(clip.frame_count for clip in session.clips), partial(rows_of, session))


def rejects_whole_session(decisions: Iterable[Decision]) -> bool:
    """Whether every frame is rejected, in a session whose frames are not known yet."""
    # One stand-in frame, which every acceptance reaches and no rejection of a part does.
    reaching = [each for each in decisions if each.verdict == "accept" or scope_of(each) <= SESSION]
    return bool(_apply(reaching, 1, lambda decision: slice(None))[1].all())


def _apply(
    decisions: Iterable[Decision], frame_count: int, rows_in: Callable[[Decision], Rows]
) -> tuple[np.ndarray, np.ndarray]:
    accepted = np.zeros(frame_count, bool)
    rejected_by_scope = np.zeros((len(SCOPES), frame_count), bool)
    for decision in decisions:
        if decision.flag is not None:
            continue
        rows = rows_in(decision)
        if decision.verdict == "reject":
            rejected_by_scope[scope_of(decision), rows] = True
        else:
            lifted = lifted_scopes(decision)
            rejected_by_scope[lifted.start : lifted.stop, rows] = False
            accepted[rows] = True
    return accepted, np.logical_or.reduce(rejected_by_scope)
