"""Stops a decision that would go against another unawares: from a page that is out of date, or from a script."""

from collections.abc import Mapping, Sequence

from gazehatch.curator.curation.decisions import change_count, changes_in_order, tell, tell_undo, touching
from gazehatch.curator.curation.overruling import extent_of, narrows, opposes, remainder
from gazehatch.curator.services.subjects import Subject
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import Overtaken
from gazehatch.schemas.tables.decisions import Decision

NAMED_IN_A_MESSAGE = 10

Histories = Mapping[str, Sequence[Decision]]
"""Every decision, by participant."""


def require_seen(histories: Histories, subjects: Sequence[Subject]) -> None:
    """Refuse subjects whose page missed a change. The refusal lists each, with subjects that have seen them."""
    unseen: dict[tuple[Decision, bool], None] = {}
    updated = []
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


def require_agreement(histories: Histories, wanted: Sequence[Decision]) -> None:
    """Refuse a script's decisions if they go against what stands of another curator's."""
    rivals = [other for each in wanted for other in _rivals(each, histories[each.participant_id])]
    if distinct := list({each.number: each for each in rivals}.values()):
        named = [tell(each) for each in distinct[:NAMED_IN_A_MESSAGE]]
        named += [f"and {counted(rest, 'more decision')}"] if (rest := len(distinct) - len(named)) else []
        remedy = "Add --overrule (in Python, overrule=True) to decide against that."
        raise Overtaken(f"{'; '.join(named)}. Nothing was saved. {remedy}")


def _rivals(decision: Decision, history: Sequence[Decision]) -> list[Decision]:
    others = (each for each in reversed(history) if each.undone_at is None and each.decided_by != decision.decided_by)
    opposed = (each for each in others if opposes(decision, each) and not narrows(decision, each))
    return [each for each in opposed if remainder(each, history, decision.session_id) & extent_of(decision)]
