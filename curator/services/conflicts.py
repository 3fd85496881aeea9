"""Stops a decision that would go against another unawares: from a page that is out of date, or from a script."""

from collections.abc import Sequence

from gazehatch.curator.curation.decisions import (
    by_participant,
    change_count,
    changes_in_order,
    tell,
    tell_undo,
    touching,
)
from gazehatch.curator.curation.overruling import extent_of, index_opposites, narrows, opposes, remainder
from gazehatch.curator.services.subjects import Subject
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import Overtaken
from gazehatch.schemas.tables.decisions import Decision

NAMED_IN_A_MESSAGE = 10


def require_seen(earlier: Sequence[Decision], subjects: Sequence[Subject]) -> None:
    """Refuse subjects whose page missed a change. The refusal lists each, with subjects that have seen them."""
    unseen: dict[tuple[Decision, bool], None] = {}
    histories, updated = by_participant(earlier), []
    for subject in subjects:
        if subject.seen is not None:
            own = touching(histories[subject.participant_id], subject.participant_id, subject.session_id)
            if subject.seen != (count := change_count(own)):
                # The count falls only where rows were removed, and then nothing tells which of the rest were seen.
                unseen |= dict.fromkeys(changes_in_order(own)[subject.seen if subject.seen < count else 0 :])
                subject = subject.model_copy(update={"seen": count})
        updated.append(str(subject))
    if unseen:
        changes = [tell_undo(decision) if is_undo else tell(decision) for decision, is_undo in unseen]
        raise Overtaken("Nothing of yours was saved. Since you opened this page:", changes, {"target": updated})


def require_agreement(earlier: Sequence[Decision], wanted: Sequence[Decision]) -> None:
    """Refuse a script's decisions if they go against what stands of another curator's."""
    opposites = index_opposites(reversed(earlier))
    rivals = [
        other
        for each in wanted
        for other in opposites(each)
        if other.decided_by != each.decided_by and opposes(each, other) and not narrows(each, other)
        if remainder(other, opposites(other), each.session_id) & extent_of(each)
    ]
    if distinct := list({each.number: each for each in rivals}.values()):
        named = [tell(each) for each in distinct[:NAMED_IN_A_MESSAGE]]
        named += [f"and {counted(rest, 'more decision')}"] if (rest := len(distinct) - len(named)) else []
        remedy = "Add --overrule (in Python, overrule=True) to decide against that."
        raise Overtaken(f"{'; '.join(named)}. Nothing was saved. {remedy}")
