"""How much of a decision later ones have reversed, worked out from the decisions alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from gazehatch.curator.curation.precedence import is_on_whole, lifted_scopes, scope_of
from gazehatch.schemas.frame_set import range_bits
from gazehatch.schemas.tables.decisions import Decision

ALL_FRAMES = -1
"""The bitmap with every bit set."""


@dataclass(frozen=True)
class Extent:
    """Frames of one session, whose clips and their lengths need not be known."""

    bitmaps: Mapping[int, int] = field(default_factory=dict)
    other_clips: int = 0

    def __and__(self, other: "Extent") -> "Extent":
        ordinals = self.bitmaps.keys() | other.bitmaps.keys()
        return Extent({each: self.of(each) & other.of(each) for each in ordinals}, self.other_clips & other.other_clips)

    def __invert__(self) -> "Extent":
        return Extent({ordinal: ~bitmap for ordinal, bitmap in self.bitmaps.items()}, ~self.other_clips)

    def __bool__(self) -> bool:
        return bool(self.other_clips or any(self.bitmaps.values()))

    def of(self, ordinal: int) -> int:
        return self.bitmaps.get(ordinal, self.other_clips)


def extent_of(decision: Decision) -> Extent:
    if decision.frames:
        return Extent(decision.frames.bitmaps)
    if decision.clip_ordinal is None:
        return Extent(other_clips=ALL_FRAMES)
    if decision.first_frame is None or decision.last_frame is None:
        return Extent({decision.clip_ordinal: ALL_FRAMES})
    return Extent({decision.clip_ordinal: range_bits(decision.first_frame, decision.last_frame)})


def opposes(one: Decision, other: Decision) -> bool:
    """Whether two decisions on one person say the opposite of the same session."""
    same_session = one.session_id == other.session_id or None in (one.session_id, other.session_id)
    return same_session and one.flag == other.flag and one.verdict != other.verdict


def narrows(later: Decision, earlier: Decision) -> bool:
    """Whether it rejects a part of an accepted session, which is no disagreement: accepting keeps such parts out."""
    return later.verdict == "reject" and later.flag is None and is_on_whole(earlier) and not is_on_whole(later)


def reverses(later: Decision, earlier: Decision) -> bool:
    """Whether it takes the other's effect away where the two overlap."""
    if later.flag is None and later.verdict == "accept":
        return opposes(later, earlier) and scope_of(earlier) in lifted_scopes(later)
    return opposes(later, earlier) and not narrows(later, earlier)


def index_opposites(decisions: Iterable[Decision]) -> Callable[[Decision], list[Decision]]:
    """A look-up of those in force that could reverse a decision, so that thousands of one kind are never compared."""
    alike = defaultdict(list)
    for each in decisions:
        if each.undone_at is None:
            alike[each.participant_id, each.flag, each.verdict == "accept"].append(each)
    return lambda decision: alike[decision.participant_id, decision.flag, decision.verdict != "accept"]


def overrulers(decision: Decision, persons: Iterable[Decision]) -> list[Decision]:
    """Of the `persons` decisions, the later ones in force that reverse some of it."""
    later = [each for each in persons if each.id > decision.id and each.undone_at is None and reverses(each, decision)]
    return [each for each in later if extent_of(each) & extent_of(decision)]


def remainder(decision: Decision, persons: Sequence[Decision], session_id: str | None = None) -> Extent:
    """What still stands of it. Of one on a participant: in `session_id`, or else in a session yet to come."""
    extent = extent_of(decision)
    for each in overrulers(decision, persons):
        if each.session_id in (None, decision.session_id or session_id):
            extent &= ~extent_of(each)
    return extent


def verdict_on_whole(decisions: Iterable[Decision]) -> Decision | None:
    """Of a session's decisions, the one that settles it as a whole: a rejection that stands, or else an acceptance."""
    wholes = sorted((each for each in decisions if is_on_whole(each) and not each.undone_at), key=lambda each: each.id)
    rejections = [each for each in wholes if each.verdict == "reject" and not overrulers(each, wholes)]
    return next(reversed(rejections or wholes), None)
