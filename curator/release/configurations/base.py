"""What a configuration is, and what it is given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from gazehatch.curator.curation.flags import frame_columns
from gazehatch.curator.pipeline.on_request import StageRunner
from gazehatch.curator.pipeline.reading import read_images
from gazehatch.curator.pipeline.stage import Stage
from gazehatch.curator.pipeline.stages import image_columns
from gazehatch.curator.privacy.disclosure import releasable_frames
from gazehatch.curator.release.shards import Rows
from gazehatch.curator.storage.files import Files
from gazehatch.curator.tasks import tasks_released_in
from gazehatch.schemas.columns.column import Column, arrow_schema, names
from gazehatch.schemas.columns.identity import CALIBRATION_POINT
from gazehatch.schemas.errors import GazehatchError
from gazehatch.schemas.sources import ProcessedSession

BLOCK_ROWS = 200
"""The row groups of stored images, so that a block is read whole and only once."""

Columns = tuple[Column, ...]


def released_frame_columns() -> Columns:
    return (*(column for column in frame_columns() if column.released), CALIBRATION_POINT)


def released_columns(*wanted: str) -> Columns:
    """A frame's values and then its images: those named, or else all that may be released."""
    columns = (*released_frame_columns(), *(column for column in image_columns() if column.released))
    if unknown := set(wanted).difference(names(columns)):
        raise GazehatchError(f"A configuration asks for {min(unknown)!r}, which is not a released column.")
    return tuple(column for column in columns if column.name in wanted or not wanted)


class ImageBlock:
    """The images that were read last. Configurations are written in step, so they read each image only once."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.position: tuple[str, int] | None = None
        self.columns: dict[str, pa.ChunkedArray] = {}

    def read(self, session: ProcessedSession, wanted: list[str], start: int, stop: int) -> dict[str, pa.ChunkedArray]:
        if self.position != (session.session, start):
            self.position, self.columns = (session.session, start), {}
        if missing := [name for name in wanted if name not in self.columns]:
            self.columns.update(zip(missing, read_images(self.files, session, missing, start, stop), strict=True))
        return self.columns


@dataclass(frozen=True)
class SessionFrames:
    frames: pa.Table
    """`frame_columns()` and `calibration_point`. Ordinals, hashes and session times replace names and clock times."""
    processed: ProcessedSession
    images: ImageBlock
    runner: StageRunner

    def run(self, stage: Stage) -> Iterator[pa.Table]:
        """The columns of a stage that is run on request, for every frame."""
        return self.runner.batches(stage, self.processed)

    def usable_for(self, configuration: str) -> np.ndarray:
        """A mask of the usable frames of the tasks that name this configuration."""
        return np.asarray(self.frames["usable"]) & np.isin(self.frames["task"], tasks_released_in(configuration))

    def select(self, mask: ArrayLike, columns: Sequence[Column]) -> Iterator[pa.Table]:
        """The releasable rows where the mask is true, as a table for each few hundred frames. Images stay encoded."""
        wanted, nothing = names(columns), arrow_schema(columns).empty_table()
        mask = np.asarray(mask, dtype=bool) & releasable_frames(self.frames)
        image_names = sorted(set(wanted).difference(self.frames.column_names))
        for start, stop in self._blocks():
            runs = np.flatnonzero(np.diff(mask[start:stop], prepend=False, append=False)).reshape(-1, 2)
            if not len(runs):
                yield nothing
                continue
            rows, images = self.frames[start:stop], self.images.read(self.processed, image_names, start, stop)
            for name in image_names:
                rows = rows.append_column(name, images[name])
            rows = rows.select(wanted)
            # Slices spare a copy of the images, but a few rows must not keep all their neighbours in memory.
            if mask[start:stop].mean() > 0.5:
                yield pa.concat_tables(rows[begin:end] for begin, end in runs)
            else:
                yield rows.filter(mask[start:stop])

    def _blocks(self) -> Iterator[tuple[int, int]]:
        """Ranges of rows that end where the stored row groups do."""
        start = stop = 0
        for clip in self.processed.clips:
            for first in range(0, clip.frame_count, BLOCK_ROWS):
                stop += min(BLOCK_ROWS, clip.frame_count - first)
                if stop - start >= BLOCK_ROWS or stop == len(self.frames):
                    yield start, stop
                    start = stop


@dataclass(frozen=True)
class Configuration:
    name: str
    summary: str
    columns: Callable[[], Columns]
    """Called for each release, so that it sees the columns of plugins."""
    rows: Callable[[list[SessionFrames]], Iterable[Rows]]
    """From the sessions of one person. It must be deterministic, and yields nothing where it does not apply."""
    version: int | str = 1
    """Raise it when `rows` changes, or shards from before will be used again."""
    extends: str | None = None
    """Another configuration, whose shards this one loads before its own."""
    on_request: bool = False
    """Made only for a release that names it."""
