"""Processed frames as tables, for the workspace's own team."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlalchemy import select

from gazehatch.curator.curation.losses import loss_reasons
from gazehatch.curator.curation.player_images import EYES_AS_SEEN
from gazehatch.curator.curation.study_checks import own_checks
from gazehatch.curator.privacy.gate import admit
from gazehatch.curator.query.catalogue import Catalogue, read_catalogue
from gazehatch.curator.query.filtering import Where as Where
from gazehatch.curator.query.given_frames import from_rows
from gazehatch.curator.query.given_tables import FRAME_ID, as_arrow, is_keyed
from gazehatch.curator.query.running import Query, plan_query, run_query
from gazehatch.curator.storage.files import create_durably
from gazehatch.curator.storage.studies import find_study
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.columns.column import arrow_schema
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.tables.recordings import RecordingSession

if TYPE_CHECKING:
    from PIL.Image import Image


def plan(
    workspace: Workspace,
    study: str | None = None,
    where: Where = None,
    columns: Iterable[str] | None = None,
    *,
    images: bool = False,
    sort_by: str | None = None,
    descending: bool = False,
    limit: int | None = None,
) -> Query:
    with workspace.reading() as db:
        catalogue = read_catalogue(db, None if study is None else find_study(db, study).id)
    return plan_query(catalogue, where, columns, images=images, sort_by=sort_by, descending=descending, limit=limit)


def table(workspace: Workspace, query: Query) -> pa.Table:
    return pa.concat_tables(list(run_query(workspace, query)) or [query.schema.empty_table()])


def batches(workspace: Workspace, query: Query, batch_frames: int | None) -> Iterator[pa.Table]:
    if batch_frames is not None and not (isinstance(batch_frames, int | np.integer) and batch_frames > 0):
        raise BadInput(f"A batch has one frame or more, and cannot have {batch_frames!r}.")
    return run_query(workspace, query, batch_frames)


def contact_sheet(
    rows: Any, workspace: Workspace | None, captions: Sequence[str] | None, per_row: int, overlays: bool
) -> "Image":
    """With a workspace, whatever the rows lack is fetched by their `frame_id`."""
    # Pillow's drawing and fonts serve nothing else here.
    from gazehatch.curator.query import contact_sheet as drawing

    is_table = hasattr(rows, "columns") or isinstance(rows, Mapping) or is_keyed(rows)
    given = as_arrow(rows if is_table else from_rows(rows))
    if not (isinstance(per_row, int | np.integer) and per_row > 0):
        raise BadInput(f"`per_row` is a whole number of frames, and cannot be {per_row!r}.")
    if len(given) > drawing.MAX_FRAMES:
        raise BadInput(
            f"A sheet shows up to {drawing.MAX_FRAMES:,} frames, not {len(given):,}. Use `limit`, or a slice."
        )
    named = None if captions is None else [captions] if isinstance(captions, str) else list(captions)
    if workspace and FRAME_ID in given.column_names:
        with workspace.reading() as db:
            catalogue, flags = read_catalogue(db, None), own_checks(db, None)
        if named is None:
            added = arrow_schema(column for columns in catalogue.sets.values() for column in columns)
            named = drawing.default_captions(given.schema) or drawing.default_captions(added)
        needed = [*EYES_AS_SEEN, "participant", *drawing.MARKED, *loss_reasons(), *flags, *named]
        given = _completed(workspace, catalogue, given, [name for name in needed if name not in given.column_names])
    if len(given) and not set(EYES_AS_SEEN).intersection(given.column_names):
        raise BadInput("The rows have no images. Get them with `images=True`, or give `frame_id` and `workspace=`.")
    return drawing.draw_sheet(
        given, drawing.default_captions(given.schema) if named is None else named, per_row, overlays
    )


def _completed(workspace: Workspace, catalogue: Catalogue, given: pa.Table, wanted: list[str]) -> pa.Table:
    ids = given[FRAME_ID].cast(pa.string())
    found = table(workspace, plan_query(catalogue, {FRAME_ID: ids}, [FRAME_ID, *wanted]))
    positions = pc.index_in(ids, found[FRAME_ID].combine_chunks())
    if positions.null_count:
        raise NotFound(f"No processed frame has the ID {ids.filter(positions.is_null())[0]}.")
    for name in dict.fromkeys(wanted):
        given = given.append_column(name, found[name].take(positions))
    return given


def write(workspace: Workspace, query: Query, path: Path) -> int:
    """Write a Parquet file, and return its number of rows. Everyone whom it could hold is recorded as exported."""
    if path.suffix.lower() not in (".parquet", ".pq"):
        raise BadInput(f"The frame table is a Parquet file, so name it like {path.stem}.parquet.")
    if not query.catalogue.sessions:
        raise NotFound("There are no processed frames yet. Collect or import some, then run `gazehatch process`.")
    with workspace.reading() as db:
        owners = db.execute(select(RecordingSession.id, RecordingSession.participant_id))
        people = [person for session_id, person in owners if session_id in query.catalogue.sessions]
    admit(workspace, people, str(path.resolve()))
    written = 0
    with create_durably(path) as file, pq.ParquetWriter(file, query.schema) as writer:
        for batch in run_query(workspace, query):
            writer.write_table(batch)
            written += len(batch)
    return written
