"""Of a person's imports of the same media, the last one is current, and the curators' decisions follow the media.

An earlier session is kept, since a release may hold it. The import rejects it clip by clip, which accepting the whole
session does not lift, and undoes those rejections if that version is imported again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress, product
from math import inf

from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.curation.bitmaps import to_bitmap, to_mask
from gazehatch.curator.curation.decisions import decide, history, undo
from gazehatch.curator.curation.overruling import extent_of
from gazehatch.curator.curation.precedence import CLIP, is_on_whole, scope_of
from gazehatch.curator.importers.known_stills import stills_of
from gazehatch.schemas.frame_set import FrameSet, bit_ranges
from gazehatch.schemas.tables.decisions import Decision
from gazehatch.schemas.tables.recordings import Clip, RecordingSession

IMPORT, NOTE = "import", "Imported again as "
COPIED = ("first_frame", "last_frame", "flag", "verdict", "note", "decided_by", "decided_at", "part_of")


@dataclass(frozen=True)
class Correction:
    replaces: tuple[str, ...] = ()
    carried_over: tuple[Decision, ...] = ()
    is_restored: bool = False


def make_current(
    db: Session, session: RecordingSession, same_media: Sequence[Clip], *, is_new: bool, has_stills: bool
) -> Correction:
    clips = _clips(db, session.id)
    copies = [
        clip
        for clip in same_media
        if clip.session_id != session.id and clip.session.participant.person_id == session.participant.person_id
    ]
    decisions = list(_by_clip(history(db, {clip.session.participant_id for clip in (*clips, *copies)})[::-1]))
    if not copies or not (is_new or any(_superseded_by(clip, decisions) for clip in clips)):
        return Correction()

    def current_until(clip: Clip) -> float:
        return rejection.id if (rejection := _superseded_by(clip, decisions)) else inf

    sources = {}
    for clip in clips:
        # A file may be in a recording twice, so the same position breaks a tie.
        holders = [each for each in reversed(copies) if each.media_sha256 == clip.media_sha256]
        source = max(holders, key=lambda each: (current_until(each), each.ordinal == clip.ordinal), default=None)
        if source and (is_new or current_until(source) > current_until(clip)):
            sources[clip.ordinal] = source
    wanted = list(_translate(decisions, sources, len(clips)))
    if has_stills:
        own_until = -inf if is_new else min(map(current_until, clips))
        later = sorted((each for each in copies if current_until(each) > own_until), key=current_until)
        wanted += _translate_stills(db, decisions, later, sources, clips)
    carried_over = _carry_over(db, session, wanted, decisions)

    for each in decisions:
        if each.session_id == session.id and _is_by_import(each) and each.undone_at is None:
            undo(db, each.id, IMPORT)
    replaces = sorted({clip.session_id for clip in copies if not _superseded_by(clip, decisions)})
    for clip in (clip for session_id in replaces for clip in _clips(db, session_id)):
        if not _superseded_by(clip, decisions):
            where = {"participant_id": clip.session.participant_id, "session_id": clip.session_id}
            signed = {"note": NOTE + session.id, "decided_by": IMPORT}
            decide(db, Decision(**where, **signed, clip_ordinal=clip.ordinal, verdict="reject"))
    db.flush()
    return Correction(tuple(replaces), carried_over, is_restored=not is_new)


def _clips(db: Session, session_id: str) -> Sequence[Clip]:
    return db.scalars(select(Clip).filter_by(session_id=session_id, replaced=False).order_by(Clip.ordinal)).all()


def _by_clip(decisions: Sequence[Decision]) -> Iterator[Decision]:
    """With each set of frames cut into a stand-in for each clip, since it is clips that are imported again."""
    for each in decisions:
        if not each.frames:
            yield each
            continue
        fields = {name: getattr(each, name) for name in (*COPIED, "id", "session_id", "undone_at", "undone_by")}
        for ordinal, bitmap in each.frames.bitmaps.items():
            yield Decision(**fields, clip_ordinal=ordinal, frames=FrameSet.from_bitmaps({ordinal: bitmap}))


def _is_by_import(decision: Decision) -> bool:
    return decision.decided_by == IMPORT and decision.note.startswith(NOTE)


def _superseded_by(clip: Clip, decisions: Sequence[Decision]) -> Decision | None:
    """The import's rejection of a clip, unless a curator has undone it or accepted the clip since."""
    rejection = None
    for each in decisions:
        is_on_clip = scope_of(each) == CLIP and (each.session_id, each.clip_ordinal) == (clip.session_id, clip.ordinal)
        if is_on_clip and each.flag is None and each.undone_at is None:
            rejection = each if _is_by_import(each) else None if each.verdict == "accept" else rejection
    return rejection


def _translate(
    decisions: Sequence[Decision], sources: dict[int, Clip], clip_count: int
) -> Iterator[tuple[Decision, int | None]]:
    """Each curator's decision on the `sources`, with the ordinal that it bears on in the current session."""
    by_curators = [each for each in decisions if each.session_id and not _is_by_import(each)]
    source_sessions = {clip.session_id for clip in sources.values()}
    is_same_media = len(sources) == clip_count and len(source_sessions) == 1
    to_parts = set(_that_carry_to_parts(decisions))
    for each in by_curators:
        if each.clip_ordinal is None and is_same_media:
            if each.session_id in source_sessions:
                yield each, None
        elif each in to_parts:
            for ordinal, source in sources.items():
                if source.session_id == each.session_id and each.clip_ordinal in (None, source.ordinal):
                    yield each, ordinal


def _translate_stills(
    db: Session, decisions: Sequence[Decision], holders: list[Clip], sources: dict[int, Clip], clips: Sequence[Clip]
) -> Iterator[tuple[Decision, int | None]]:
    """The same for stills that are now in another order or company: a decision for each run of them.

    Of the `holders`, the last that has a still speaks for it.
    """
    hashes = cache(partial(stills_of, db))
    for each, holder in product(_that_carry_to_parts(decisions), holders):
        is_on_holder = each.session_id == holder.session_id and each.clip_ordinal in (None, holder.ordinal)
        if not is_on_holder or holder in sources.values():
            continue
        held = hashes(holder)
        decided = set(compress(held, to_mask(extent_of(each).of(holder.ordinal), len(held))))
        decided.difference_update(*map(hashes, holders[holders.index(holder) + 1 :]))
        fields = {name: getattr(each, name) for name in (*COPIED, "undone_at", "undone_by")}
        for clip in clips:
            bitmap = to_bitmap([sha256 in decided for sha256 in hashes(clip)])
            if not each.frames:
                for first, last in bit_ranges(bitmap):
                    yield Decision(**fields | {"first_frame": first, "last_frame": last}), clip.ordinal
            elif bitmap:
                yield Decision(**fields, frames=FrameSet.from_bitmaps({clip.ordinal: bitmap})), clip.ordinal


def _that_carry_to_parts(decisions: Sequence[Decision]) -> list[Decision]:
    """Nobody has seen the media that was added, so an acceptance of a whole session does not carry over."""
    by_curators = [each for each in decisions if each.session_id and not _is_by_import(each)]
    verdicts = {each.session_id: each.verdict for each in by_curators if is_on_whole(each) and each.undone_at is None}
    return [
        each
        for each in by_curators
        if not is_on_whole(each) or each.verdict == verdicts.get(each.session_id, "reject") == "reject"
    ]


def _carry_over(
    db: Session, session: RecordingSession, wanted: list[tuple[Decision, int | None]], decisions: Sequence[Decision]
) -> tuple[Decision, ...]:
    """Copy the decisions that the session lacks, and undo those that were undone on its copy meanwhile."""

    def key(decision: Decision, ordinal: int | None) -> tuple[object, ...]:
        bitmaps = decision.frames.bitmaps.values() if decision.frames else ()
        return ordinal, *bitmaps, *(getattr(decision, name) for name in COPIED)

    def copy(decision: Decision, ordinal: int | None) -> Decision:
        fields = {name: getattr(decision, name) for name in COPIED}
        fields |= {"participant_id": session.participant_id, "session_id": session.id}
        if decision.frames and ordinal is not None:
            (bitmap,) = decision.frames.bitmaps.values()
            return Decision(**fields, frames=FrameSet.from_bitmaps({ordinal: bitmap}))
        return Decision(**fields, clip_ordinal=ordinal)

    own = {key(d, d.clip_ordinal): d for d in decisions if d.session_id == session.id and d.undone_at is None}
    in_force = {key(each, ordinal): (each, ordinal) for each, ordinal in wanted if each.undone_at is None}
    for each, ordinal in wanted:
        if key(each, ordinal) not in in_force and (original := own.pop(key(each, ordinal), None)):
            undo(db, original.id, each.undone_by or IMPORT)
    return tuple(decide(db, copy(*each)) for identity, each in in_force.items() if identity not in own)
