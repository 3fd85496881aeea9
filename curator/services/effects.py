"""What a decision or an undo did, in words, and why if it did less than a curator may expect."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, func, select

from gazehatch.curator.curation.decisions import describe, frame_count, sessions_of
from gazehatch.curator.curation.flags import clearable_flags, title_of
from gazehatch.curator.curation.judged import SessionRecord, judged_frames, load_sessions
from gazehatch.curator.curation.losses import count_losses
from gazehatch.curator.curation.overruling import extent_of, index_opposites, remainder
from gazehatch.curator.curation.precedence import PARTICIPANT, rows_of, scope_of
from gazehatch.curator.curation.study_checks import checks_in
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.storage.derived import Damaged
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.counting import counted
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession
from gazehatch.schemas.tables.summaries import SessionSummary

DESCRIBED_IN_FULL = 2
"""More decisions than this are only counted in a message, which must fit one line."""
QUICK_SESSIONS, QUICK_FRAMES = 20, 30_000
"""What can be judged in about half a second."""


@dataclass(frozen=True)
class Effect:
    """What a decision or an undo did."""

    message: str
    decision_ids: list[int]
    """One for a set of frames. Otherwise one for each session or participant."""
    frames: int | None = None
    """How many frames it names, unless it is on whole clips, sessions or participants."""

    @property
    def id(self) -> int:
        """The first of `decision_ids`."""
        return self.decision_ids[0]


def count_usable(workspace: Workspace, decisions: Sequence[Decision]) -> int | None:
    """In the sessions that these bear on, brought up to date. None for a set of frames that this would hold up."""
    if any(each.frames for each in decisions) and not _is_quick(workspace, decisions):
        return None
    touched = sessions_of(decisions)
    refresh_summaries(workspace, touched)
    with workspace.reading() as db:
        return db.scalar(select(func.sum(SessionSummary.usable_frames)).join(RecordingSession).where(touched)) or 0


def effect_of(workspace: Workspace, changed: Sequence[Decision], usable_before: int | None) -> Effect:
    what = _describe(changed)
    sentences = [f"{what[0].upper()}{what[1:]}."]
    if usable_before is not None and (usable := count_usable(workspace, changed)) is not None:
        gain = usable - usable_before
        sentences += [f"Usable frames: {f'{gain:+,}' if gain else 'no change'}."]
        sentences += _reasons(workspace, changed, is_idle=not gain)
    return Effect(" ".join(sentences), list(dict.fromkeys(each.number for each in changed)), frame_count(changed))


def _is_quick(workspace: Workspace, decisions: Sequence[Decision]) -> bool:
    if len({each.session_id or each.participant_id for each in decisions}) > QUICK_SESSIONS:
        return False
    frames = select(func.sum(Clip.frame_count)).join(Clip.session).where(sessions_of(decisions), ~Clip.replaced)
    with workspace.reading() as db:
        return (db.scalar(frames) or 0) <= QUICK_FRAMES


def _describe(changed: Sequence[Decision]) -> str:
    subjects = {each.session_id or each.participant_id for each in changed}
    if changed[0].undone_at:
        return f"undid {counted(len({each.number for each in changed}), 'decision')}"
    if changed[0].frames:
        return describe(*changed) + (f" ({subjects.pop()})" if len(subjects) == 1 else "")
    if len(subjects) == 1 and len(changed) <= DESCRIBED_IN_FULL:
        return f"{' and '.join(map(describe, changed))} ({subjects.pop()})"
    return f"saved {counted(len(changed), 'decision')}"


def _reasons(workspace: Workspace, changed: Sequence[Decision], *, is_idle: bool) -> list[str]:
    lets_in = any((each.verdict == "accept") == (each.undone_at is None) for each in changed)
    if not (lets_in or is_idle):
        return []
    records = _records(workspace, sessions_of(changed))
    if not records:
        return ["It applies once the frames are processed."]
    if rejections := _outlasting(changed, records):
        return [_explain_rejections(rejections)]
    if not is_idle:
        return []
    if not lets_in and not changed[0].undone_at and all(each.flag is None for each in changed):
        return ["None of these frames was usable before."]
    return _explain_losses(workspace, changed, records) if _is_quick(workspace, changed) else []


def _records(workspace: Workspace, touched: ColumnElement[bool]) -> list[SessionRecord]:
    with workspace.reading() as db:
        return list(load_sessions(db, touched))


def _bearing_on(record: SessionRecord, changed: Sequence[Decision]) -> list[Decision]:
    session = record.processed
    return [
        each for each in changed if (each.session_id or each.participant_id) in (session.session, session.participant)
    ]


def _outlasting(changed: Sequence[Decision], records: Sequence[SessionRecord]) -> list[Decision]:
    """The rejections that still keep out frames which were just accepted."""
    acceptances = [each for each in changed if each.verdict == "accept" and not (each.flag or each.undone_at)]
    opposites = index_opposites(dict.fromkeys(each for record in records for each in record.decisions))
    found = {
        other.number: other
        for record in records
        for acceptance in _bearing_on(record, acceptances)
        for other in opposites(acceptance)
        if other.session_id in (None, record.processed.session)
        if remainder(other, opposites(other), record.processed.session) & extent_of(acceptance)
    }
    return sorted(found.values(), key=scope_of)


def _explain_rejections(rejections: Sequence[Decision]) -> str:
    first, *others = rejections
    more = f", and {counted(len(others), 'more rejection')}" if others else ""
    remedy = "accept the participant" if scope_of(first) == PARTICIPANT else "accept those frames themselves"
    return f"Still in force: {first.decided_by} {describe(first)}{more}. Undo that, or {remedy}."


def _explain_losses(workspace: Workspace, changed: Sequence[Decision], records: Sequence[SessionRecord]) -> list[str]:
    tables = []
    for record in records:
        concerned = np.zeros(record.processed.frame_count, bool)
        for each in _bearing_on(record, changed):
            concerned[rows_of(record.processed, each)] = True
        try:
            tables.append(judged_frames(workspace.files, record).filter(concerned))
        except (FileNotFoundError, Damaged):
            return []  # The decision is saved all the same, and `gazehatch check` reports the file.
    total = sum(map(len, tables))
    if not (losses := dict(sum((Counter(count_losses(table)) for table in tables), Counter[str]()).most_common())):
        return ["These frames were usable already."]
    usable = total - sum(losses.values())
    causes = ", ".join(f"{title_of(name)} {count:,}" for name, count in losses.items())
    sentences = [f"Usable: {usable:,} of {counted(total, 'frame')}, as before. Lost: {causes}."]
    is_plain_acceptance = all(each.verdict == "accept" and not (each.flag or each.undone_at) for each in changed)
    if is_plain_acceptance and not usable and any(clearable_flags(checks_in(each)) & losses.keys() for each in tables):
        sentences += ["Accepting lifts no flag: clear one that is wrong."]
    return sentences
