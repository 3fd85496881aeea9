"""The stages, and what follows from them: a frame's stored columns, and the pipeline's version."""

from collections.abc import Iterable
from functools import lru_cache

from gazehatch.curator.pipeline.graph import Graph, digest_of
from gazehatch.curator.pipeline.stages.first_face import FIRST_FACE
from gazehatch.curator.pipeline.stages.gaze_3d import GAZE_LABELLING, HEAD_PLACEMENT
from gazehatch.curator.pipeline.stages.labels import LABELLING
from gazehatch.curator.pipeline.stages.measurements import MEASUREMENTS
from gazehatch.curator.pipeline.stages.reflections import REFLECTION_SEARCH
from gazehatch.curator.pipeline.stages.rough_gaze import ROUGH_GAZE_ESTIMATE
from gazehatch.schemas.columns import IMAGE_COLUMNS, STORED_COLUMNS
from gazehatch.schemas.columns.column import Column, names
from gazehatch.schemas.registry import Registry

STAGES = Registry(
    "stage", MEASUREMENTS, FIRST_FACE, LABELLING, REFLECTION_SEARCH, ROUGH_GAZE_ESTIMATE, HEAD_PLACEMENT, GAZE_LABELLING
)

_graph_of = lru_cache(1)(Graph)


def stage_graph() -> Graph:
    return _graph_of(tuple(STAGES.values()))


def stored_columns() -> tuple[Column, ...]:
    """The columns of a session's frame table. Those of plugins come last."""
    built_in = set(names(STORED_COLUMNS))
    added = (column for name, column in stage_graph().columns.items() if name not in built_in)
    return (*STORED_COLUMNS, *(column for column in added if not (column.is_image or column.is_private)))


def image_columns() -> tuple[Column, ...]:
    """The images that a release adds to those."""
    added = (column for column in stage_graph().columns.values() if column not in IMAGE_COLUMNS)
    return (*IMAGE_COLUMNS, *(column for column in added if column.is_image and column.released))


def pipeline_version() -> str:
    """Differs for any two sets of stages and parameters. It starts with the version of the code that decodes."""
    return version_of(stage_graph().digests.values())


def clip_version() -> str:
    """Like `pipeline_version`, for the clip stages alone."""
    graph = stage_graph()
    return version_of(graph.digests[stage.name] for stage in graph.stages_of("clip"))


def version_of(digests: Iterable[str]) -> str:
    return f"{STAGES[MEASUREMENTS.name].version}.{digest_of(*sorted(set(digests)))}"
