"""Whole faces. This stage decodes the clips again, so it runs only for a release that asks for them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from gazehatch.curator.extractors.parameters.faces import FACE_LANDMARKS
from gazehatch.curator.pipeline.inputs import Inputs
from gazehatch.curator.pipeline.stage import Batch, Raw, Stage
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.columns.faces import FACE, FACE_GEOMETRY, FACE_IMAGES
from gazehatch.schemas.columns.gaze_3d import HEAD_POSE, vector_column, vectors_of
from gazehatch.schemas.contract import Contract
from gazehatch.schemas.setup import Setup
from gazehatch.schemas.sources import FACES_FILE

if TYPE_CHECKING:
    from gazehatch.curator.media.frame import Frame

FACE_CROP = replace(FACE, name="face_crop")
"""Released as `face`, which among the stages is the preview's name."""
_IMAGES = (FACE_CROP, *FACE_IMAGES[1:])


class FaceImageParameters(Contract):
    jpeg_quality: int = 92
    """Keeps an iris's edge, at under 20 kB a face."""


def make_faces(session: Inputs, parameters: FaceImageParameters) -> Iterator[Batch]:
    import cv2

    cv2.setNumThreads(1)  # Its threads cost more than they save on images this small.
    for clip in session.clips:
        with clip.video() as frames:
            for batch in clip.batches():
                yield faces_of(batch, frames, session.setup, parameters)


def faces_of(batch: pa.Table, frames: Iterator["Frame"], setup: Setup | None, parameters: FaceImageParameters) -> Batch:
    """Takes one of the frames for each row. A row is null unless it shows the participant, alone."""
    from gazehatch.curator.extractors.face_images import face_geometry, face_grids, face_images
    from gazehatch.curator.extractors.head_fit import read_landmarks
    from gazehatch.curator.geometry.camera import camera_matrix
    from gazehatch.curator.geometry.rotations import rotation_matrices

    sizes = np.column_stack([batch["frame_width"], batch["frame_height"]])
    columns, warps = face_geometry(
        read_landmarks(batch[FACE_LANDMARKS.name]),
        np.stack([camera_matrix(setup, width, height) for width, height in sizes.tolist()]),
        rotation_matrices(vectors_of(batch["head_rotation"])),
        vectors_of(batch["head_translation_mm"]),
        vectors_of(batch["gaze_origin_mm"]),
    )
    columns["face_grid"] = face_grids(columns["face_box"], sizes)
    is_alone = (batch["same_face"].to_numpy() == 1) & (batch["face_count"].to_numpy() == 1)
    wanted = is_alone & np.isfinite(warps).all(axis=(1, 2, 3))
    images = [
        face_images(frame, own, parameters.jpeg_quality) if is_wanted else None
        for own, is_wanted, frame in zip(warps, wanted, frames, strict=False)
    ]
    shown = np.array([each is not None for each in images])[:, None]
    return {
        **{name: [each and each[index] for each in images] for index, name in enumerate(names(_IMAGES))},
        **{
            name: vector_column(np.where(shown, each.reshape(len(batch), -1), np.nan)) for name, each in columns.items()
        },
    }


FACE_CUTTING = Stage(
    name="faces",
    subject="session",
    inputs=(
        Raw.video,
        FACE_LANDMARKS.name,
        "frame_width",
        "frame_height",
        "face_count",
        "same_face",
        *names(HEAD_POSE),
    ),
    columns=tuple(replace(column, file=FACES_FILE) for column in (*_IMAGES, *FACE_GEOMETRY)),
    parameters=FaceImageParameters(),
    run=make_faces,
)
