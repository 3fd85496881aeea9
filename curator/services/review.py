"""The review queue, and making and undoing decisions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from gazehatch.curator.curation import decisions
from gazehatch.curator.curation.flags import meanings as meanings
from gazehatch.curator.curation.flags import title_of as title_of
from gazehatch.curator.curation.summary import refresh_summaries
from gazehatch.curator.services.subjects import Subject, find_subject, merged_ranges, refuse_conflict
from gazehatch.curator.storage.studies import find_study
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Study
from gazehatch.schemas.tables.summaries import SessionSummary

DESCRIBED_IN_FULL = 2
"""More decisions than this are only counted in a message, which must fit one line."""


@dataclass(frozen=True)
class Effect:
    """What a change did, in words, and the IDs of its decisions."""

    message: str
    decision_ids: list[int]


def study_id(workspace: Workspace, name: str | None) -> int:
    """The ID of the named study or, given no name, of the only one that has sessions."""
    with workspace.reading() as db:
        return find_study(db, name, fits=exists().where(RecordingSession.study_id == Study.id)).id


def find_subjects(
    workspace: Workspace, names: Sequence[str], study: str | None, clip: str | None, frames: str | None
) -> list[Subject]:
    with workspace.reading() as db:
        return [find_subject(db, name, study, clip, frames) for name in names]


def decide(
    workspace: Workspace,
    subjects: Sequence[Subject],
    verdicts: Sequence[tuple[str, str | None]],
    *,
    by: str,
    note: str = "",
    overrule: bool = False,
) -> Effect:
    """Give each subject each verdict: `accept` or `reject`, with the flag that it clears or raises, or with None."""
    if not verdicts or any(verdict not in ("accept", "reject") for verdict, _ in verdicts):
        raise BadInput("A decision either accepts or rejects.")
    if not subjects:
        raise BadInput("Say what to decide on.")
    signed = {"note": note.strip(), "decided_by": by}
    wanted = [
        (Decision(**subject.model_dump(exclude={"seen"}), verdict=verdict, flag=flag, **signed), subject.seen)
        for subject in merged_ranges(subjects)
        for verdict, flag in verdicts
    ]

    def change(db: Session) -> list[Decision]:
        earlier = decisions.history(db, (subject.participant_id for subject in subjects))
        for decision, seen in () if overrule else wanted:
            refuse_conflict(earlier, decision, seen)
        return [decisions.decide(db, decision) for decision, _ in wanted]

    return _take_effect(workspace, change)


def undo(workspace: Workspace, decision_ids: Sequence[int], *, by: str) -> Effect:
    if not decision_ids:
        raise BadInput("Say which decision to undo.")
    return _take_effect(workspace, lambda db: [decisions.undo(db, each, by) for each in dict.fromkeys(decision_ids)])


def _take_effect(workspace: Workspace, change: Callable[[Session], Sequence[Decision]]) -> Effect:
    """Run `change` in one transaction, so that a refusal of any part saves nothing, and then recount."""
    with workspace.writing() as db:
        changed = change(db)
        touched = decisions.sessions_of(changed)
        usable = select(func.sum(SessionSummary.usable_frames)).join(RecordingSession).where(touched)
        before = db.scalar(usable) or 0
    refresh_summaries(workspace, touched)
    with workspace.reading() as db:
        gain = (db.scalar(usable) or 0) - before
    message = f"{_describe(changed)}. Usable frames: {f'{gain:+,}' if gain else 'no change'}."
    return Effect(message[0].upper() + message[1:], [each.id for each in changed])


def _describe(changed: Sequence[Decision]) -> str:
    subjects = {each.session_id or each.participant_id for each in changed}
    if changed[0].undone_at:
        return f"undid {counted(len(changed), 'decision')}"
    if len(subjects) == 1 and len(changed) <= DESCRIBED_IN_FULL:
        return f"{' and '.join(map(decisions.describe, changed))} ({subjects.pop()})"
    return f"saved {counted(len(changed), 'decision')}"
