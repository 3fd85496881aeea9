"""Making and undoing decisions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from gazehatch.curator.curation import decisions
from gazehatch.curator.curation.flags import meanings as meanings
from gazehatch.curator.curation.flags import title_of as title_of
from gazehatch.curator.services.conflicts import require_agreement, require_seen
from gazehatch.curator.services.effects import Effect as Effect
from gazehatch.curator.services.effects import count_usable, effect_of
from gazehatch.curator.services.frame_lists import Columns, decision_parts
from gazehatch.curator.services.subjects import Subject, find_subject, merged_ranges
from gazehatch.curator.storage.studies import find_recorded_study
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.tables.decisions import Decision


def study_id(workspace: Workspace, name: str | None) -> int:
    """The ID of the named study or, given no name, of the only one that has sessions."""
    with workspace.reading() as db:
        return find_recorded_study(db, name).id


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
    """Give each subject each verdict: `accept` or `reject`, with the flag that it clears or raises, or with None.

    A page is stopped if it missed any change. A script is stopped where it goes against another curator, unless it
    may `overrule` them.
    """
    if not verdicts:
        raise BadInput("A decision either accepts or rejects.")
    if not subjects:
        raise BadInput("Say what to decide on.")
    fields = [_fields(verdict, flag, note, by) for verdict, flag in verdicts]
    wanted = [
        Decision(**subject.model_dump(exclude={"seen"}), **each)
        for subject in merged_ranges(subjects)
        for each in fields
    ]
    is_checked = not overrule and any(subject.seen is None for subject in subjects)

    def change(db: Session) -> list[Decision]:
        earlier = decisions.history(db, (each.participant_id for each in subjects))
        require_seen(earlier, subjects)
        saved = [decisions.decide(db, decision) for decision in wanted]
        if is_checked:
            require_agreement(earlier, saved)
        return saved

    return _take_effect(workspace, wanted, change)


def decide_on_frames(
    workspace: Workspace,
    frames: Columns,
    verdict: str,
    flag: str | None = None,
    *,
    by: str,
    note: str = "",
    overrule: bool = False,
    skip_unknown: bool = False,
) -> Effect:
    """One decision on any frames, as `frame_lists` reads them from a table or a file."""
    with workspace.reading() as db:
        parts, skipped = decision_parts(db, frames, skip_unknown=skip_unknown, **_fields(verdict, flag, note, by))

    def change(db: Session) -> Sequence[Decision]:
        if not overrule:
            require_agreement(decisions.disputing(db, parts[0]), parts)
        return decisions.decide_as_one(db, parts)

    effect = _take_effect(workspace, parts, change)
    return (
        replace(effect, message=f"{effect.message} Skipped {counted(skipped, 'unknown row')}.") if skipped else effect
    )


def undo(workspace: Workspace, decision_ids: Sequence[int], *, by: str) -> Effect:
    if not (numbers := dict.fromkeys(decision_ids)):
        raise BadInput("Say which decision to undo.")
    with workspace.reading() as db:
        parts = [part for each in numbers for part in decisions.find_parts(db, each)]
    return _take_effect(
        workspace, parts, lambda db: [part for each in numbers for part in decisions.undo(db, each, by)]
    )


def _fields(verdict: str, flag: str | None, note: str, by: str) -> dict[str, str | None]:
    if verdict not in ("accept", "reject"):
        raise BadInput("A decision either accepts or rejects.")
    return {"verdict": verdict, "flag": flag, "note": note.strip(), "decided_by": by}


def _take_effect(
    workspace: Workspace, concerned: Sequence[Decision], change: Callable[[Session], Sequence[Decision]]
) -> Effect:
    """Run `change` in one transaction, so that a refusal of any part saves nothing."""
    usable_before = count_usable(workspace, concerned)
    with workspace.writing() as db:
        changed = change(db)
    return effect_of(workspace, changed, usable_before)
