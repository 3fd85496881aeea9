"""Everything that needs a clip's pixels. No other built-in stage decodes them."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from gazehatch.curator.extractors.parameters.faces import FACE_LANDMARKS, FACE_SIGNATURE, HEAD_FIT
from gazehatch.curator.extractors.parameters.measurement import MeasurementParameters
from gazehatch.curator.extractors.parameters.reflections import CORNEA_PATCHES
from gazehatch.curator.pipeline.artifacts import BATCH_ROWS, batch_of_rows
from gazehatch.curator.pipeline.inputs import Inputs
from gazehatch.curator.pipeline.stage import Batch, Raw, Stage
from gazehatch.schemas.columns.features import CLIP_FEATURES
from gazehatch.schemas.columns.identity import POSITION_IN_CLIP
from gazehatch.schemas.columns.images import EYE_CROPS, FACE_PREVIEW
from gazehatch.schemas.columns.measurements import IMAGE_MEASUREMENTS
from gazehatch.schemas.errors import BadInput


def measure_clip(clip: Inputs, parameters: MeasurementParameters) -> Iterator[Batch]:
    from gazehatch.curator.extractors.measurement import measure_frames  # OpenCV

    with clip.video() as frames, closing(measure_frames(frames, clip.frame_count, clip.setup, parameters)) as rows:
        numbered = (row | {"frame": index} for index, row in enumerate(islice(rows, clip.frame_count)))
        count = 0
        while group := list(islice(numbered, BATCH_ROWS)):
            count += len(group)
            yield batch_of_rows(MEASUREMENTS, group)
        if count < clip.frame_count or next(rows, None):
            raise BadInput(f"{clip.name} does not decode to its {clip.frame_count} frames. Export and import it again.")


MEASUREMENTS = Stage(
    name="measurements",
    subject="clip",
    version=4,
    inputs=(Raw.video,),
    columns=(
        *POSITION_IN_CLIP,
        *CLIP_FEATURES,
        *IMAGE_MEASUREMENTS,
        *CORNEA_PATCHES,
        FACE_SIGNATURE,
        HEAD_FIT,
        FACE_LANDMARKS,
        *EYE_CROPS,
        FACE_PREVIEW,
    ),
    parameters=MeasurementParameters(),
    run=measure_clip,
)
