"""Recognises stills that a workspace has seen, in whatever table, order or subset they come again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from gazehatch.curator.media.still import decode_still
from gazehatch.curator.privacy.erasure import media_mark
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.tables.privacy import WithdrawnMedia
from gazehatch.schemas.tables.recordings import Clip, RecordingSession, Still

HASHES_A_QUERY = 5000
MAX_BLANK_CONTRAST = 2.0
"""The standard deviation of a picture of nothing, in grey levels."""

Stills = Mapping[str, Path]
"""By checksum."""


def record_stills(db: Session, clip: Clip, hashes: Iterable[str]) -> None:
    if rows := [{"clip_id": clip.id, "frame": frame, "sha256": each} for frame, each in enumerate(hashes)]:
        db.connection().execute(insert(Still), rows)


def stills_of(db: Session, clip: Clip) -> list[str]:
    """The checksum of each frame. A video has none."""
    return list(db.scalars(select(Still.sha256).filter_by(clip_id=clip.id).order_by(Still.frame)))


def clips_sharing(db: Session, study_id: int, stills: Stills) -> list[str]:
    """The IDs of the study's clips that hold any of these stills."""
    if db.scalar(select(Still.frame).limit(1)) is None:
        return []
    in_study = select(Still.clip_id, Still.sha256, RecordingSession.study_id).join_from(Still, Clip).join(Clip.session)
    shared = defaultdict(list)
    for hashes in _batches(stills):
        # Filtered here, or SQLite would start from the study and read all of its stills.
        for clip_id, sha256, its_study_id in db.execute(in_study.where(Still.sha256.in_(hashes))):
            if its_study_id == study_id:
                shared[clip_id].append(stills[sha256])
    return [clip_id for clip_id, paths in shared.items() if not all(map(_is_blank, paths))]


def count_left_behind(db: Session, session_id: str, successors: Collection[str]) -> int:
    """How many of a session's stills are in none of the sessions that replace it."""
    hashes = select(Still.sha256).join_from(Still, Clip)
    left = hashes.where(Clip.session_id == session_id).except_(hashes.where(Clip.session_id.in_(successors)))
    return db.scalar(select(func.count()).select_from(left.subquery())) or 0


def any_withdrawn(db: Session, stills: Stills) -> bool:
    if db.scalar(select(WithdrawnMedia.mark).limit(1)) is None:
        return False
    by_mark = {media_mark(sha256): path for sha256, path in stills.items()}
    marked = (
        db.scalars(select(WithdrawnMedia.mark).where(WithdrawnMedia.mark.in_(b))).all() for b in _batches(by_mark)
    )
    return not all(_is_blank(by_mark[mark]) for marks in marked for mark in marks)


def _batches(keys: Collection[str]) -> Iterator[list[str]]:
    listed = list(keys)
    return (listed[start : start + HASHES_A_QUERY] for start in range(0, len(listed), HASHES_A_QUERY))


def _is_blank(path: Path) -> bool:
    """A camera that is starting gives everyone the same black picture, which is no sign of the same person."""
    try:
        return float(np.std(decode_still(path.read_bytes()).overview, axis=(0, 1)).max()) <= MAX_BLANK_CONTRAST
    except BadInput:
        return True
