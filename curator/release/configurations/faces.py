"""Whole faces, for full-face models. Only on request, and only of people who agreed to that."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from gazehatch.curator.curation.check import Frames
from gazehatch.curator.curation.checks.second_face import may_show_second_face
from gazehatch.curator.geometry.normalization import normalization_rotation, normalized_gaze
from gazehatch.curator.geometry.rotations import rotation_matrices
from gazehatch.curator.pipeline.graph import artifact_digest
from gazehatch.curator.pipeline.stages.faces import FACE_CROP, FACE_CUTTING
from gazehatch.curator.privacy.disclosure import releasable_frames
from gazehatch.curator.release.configurations.base import (
    Columns,
    Configuration,
    SessionFrames,
    released_frame_columns,
)
from gazehatch.schemas.columns.column import SIDES, names
from gazehatch.schemas.columns.faces import FACE, FACE_GEOMETRY, FACE_IMAGES, NORMALIZED_GAZE
from gazehatch.schemas.columns.gaze_3d import vector_column, vectors_of
from gazehatch.schemas.release import FACES_SHARD

GAZE_ORIGINS = ("head_translation_mm", *(f"{side}_eye_centre_mm" for side in SIDES))
"""For each of `NORMALIZED_GAZE`."""


def _columns() -> Columns:
    return (*released_frame_columns(), *FACE_GEOMETRY, *NORMALIZED_GAZE, *FACE_IMAGES)


def _rows(sessions: list[SessionFrames]) -> Iterator[pa.Table]:
    for session in sessions:
        wanted, start = np.asarray(session.frames["usable"]) & releasable_frames(session.frames), 0
        # Whatever a curator cleared, since a face crop shows some background.
        wanted &= ~may_show_second_face(Frames(session.frames))
        labels = session.frames.select(names(released_frame_columns()))
        for faces in session.run(FACE_CUTTING) if wanted.any() else ():
            own, start = slice(start, start + len(faces)), start + len(faces)
            columns = {name: table[name] for table in (labels[own], faces) for name in table.column_names}
            columns[FACE.name] = columns.pop(FACE_CROP.name)
            head, target_mm = rotation_matrices(vectors_of(columns["head_rotation"])), vectors_of(columns["target_mm"])
            for gaze, origin in zip(NORMALIZED_GAZE, GAZE_ORIGINS, strict=True):
                origin_mm = vectors_of(columns[origin])
                angles = normalized_gaze(normalization_rotation(origin_mm, head), origin_mm, target_mm)
                columns[gaze.name] = vector_column(angles)
            yield pa.table(columns).filter(wanted[own] & np.asarray(columns[FACE.name].is_valid()))


CONFIGURATION = Configuration(
    FACES_SHARD,
    "Usable frames with the whole face, cropped and normalised. It can hold fewer people than the others.",
    _columns,
    _rows,
    version=f"2-{artifact_digest(FACE_CUTTING, ())}",
    on_request=True,
)
