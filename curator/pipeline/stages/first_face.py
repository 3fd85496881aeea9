"""Which frames show the session's first face. Clips are measured apart, so only the whole session can tell."""

from collections.abc import Iterator

import pyarrow as pa

from gazehatch.curator.extractors.parameters.faces import FACE_COLUMNS, FACE_SIGNATURE, FaceMatchParameters
from gazehatch.curator.pipeline.inputs import Inputs
from gazehatch.curator.pipeline.stage import Batch, Stage
from gazehatch.schemas.columns.measurements import FACE_MATCH


def match_first_face(session: Inputs, parameters: FaceMatchParameters) -> Iterator[Batch]:
    from gazehatch.curator.extractors.first_face import match_faces  # OpenCV and SciPy

    def read_signatures() -> Iterator[pa.Array]:
        return (batch[FACE_SIGNATURE.name] for batch in session.batches(FACE_SIGNATURE.name))

    frames = session.table(*FACE_COLUMNS, "still")
    yield match_faces(frames, read_signatures, parameters, are_stills=True in frames["still"].unique().to_pylist())


FIRST_FACE = Stage(
    name="first_face",
    subject="session",
    version=3,
    inputs=(*FACE_COLUMNS, "still", FACE_SIGNATURE.name),
    columns=FACE_MATCH,
    parameters=FaceMatchParameters(),
    run=match_first_face,
)
