"""A query from its filter to its tables: filter, sort, cut, and only then load."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.curation.frame_filters import Condition
from gazehatch.curator.pipeline.stages import image_columns
from gazehatch.curator.query.catalogue import Catalogue, Source
from gazehatch.curator.query.filtering import CHUNK_SESSIONS, Filter, Where, in_order, matching, narrowed, parse_filter
from gazehatch.curator.query.loading import Picked, load
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.columns.column import names
from gazehatch.schemas.errors import BadInput

BATCH_FRAMES, IMAGE_BATCH_FRAMES = 50_000, 1000
"""Each comes to about 40 MB."""


@dataclass(frozen=True)
class Query:
    catalogue: Catalogue
    filter: Filter
    columns: list[str]
    sort_by: str | None
    descending: bool
    limit: int | None

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, self.catalogue.columns[name].type) for name in self.columns])

    @property
    def has_images(self) -> bool:
        return any(self.catalogue.sources[name] == Source.image for name in self.columns)


def plan_query(
    catalogue: Catalogue,
    where: Where = None,
    columns: Iterable[str] | None = None,
    *,
    images: bool = False,
    sort_by: str | None = None,
    descending: bool = False,
    limit: int | None = None,
) -> Query:
    """Refuses whatever is wrong with it, before any frame is read."""
    if columns is None:
        listed = (name for name in catalogue.columns if name not in catalogue.short_names)
        columns = [name for name in listed if catalogue.sources[name] != Source.image]
    asked = [*([columns] if isinstance(columns, str) else columns), *(names(image_columns()) if images else ())]
    if not asked:
        raise BadInput("Name at least one column, or leave `columns` out for all of them.")
    if limit is not None and not (isinstance(limit, int | np.integer) and limit >= 0):
        raise BadInput(f"`limit` is a whole number of frames, and cannot be {limit!r}.")
    if sort_by is not None:
        sort_by = catalogue.resolve(sort_by)
        if catalogue.sources[sort_by] == Source.image or pa.types.is_nested(catalogue.columns[sort_by].type):
            raise BadInput(f"Frames cannot be sorted by {sort_by}, which is no single number or text.")
    wanted = list(dict.fromkeys(map(catalogue.resolve, asked)))
    return Query(catalogue, parse_filter(catalogue, where), wanted, sort_by, descending, limit)


def run_query(workspace: Workspace, query: Query, batch_frames: int | None = None) -> Iterator[pa.Table]:
    """Tables of `batch_frames`, but for the last. Without `sort_by`, memory does not grow with the workspace."""
    size = batch_frames or (IMAGE_BATCH_FRAMES if query.has_images else BATCH_FRAMES)
    if query.limit == 0:
        return
    for picks, order in _sorted_batches(workspace, query, size) if query.sort_by else _batches(workspace, query, size):
        table = _load(workspace, query, picks)
        yield (table if order is None else table.take(order)).combine_chunks()


def ranked(workspace: Workspace, query: Query) -> tuple[list[Picked], np.ndarray]:
    """The frames within the limit, and their indices in sorted order. Nulls are last, and ties keep their order."""
    assert query.sort_by
    picks: list[Picked] = []
    keys, order = [], np.zeros(0, np.int64)
    direction = "descending" if query.descending else "ascending"
    chosen = replace(query.filter, conditions=list(query.filter.conditions))
    for more in matching(workspace, query.catalogue, chosen):
        picks += more
        keys += load(workspace, query.catalogue, more, [query.sort_by])[query.sort_by].chunks
        if query.limit is not None:
            table = pa.table({"key": pa.chunked_array(keys)})
            table = table.append_column("row", pa.array(np.arange(len(table))))
            kept = np.sort(_first(table, query.limit, direction))
            picks, keys = narrowed(picks, kept), table["key"].take(kept).chunks
            if (best := pa.concat_arrays(keys)).null_count == 0 and len(best) == query.limit:
                chosen.conditions = in_order(query.catalogue, [_beating(query, best), *query.filter.conditions])
    if picks:
        order = pc.array_sort_indices(pa.concat_arrays(keys), order=direction).to_numpy().astype(np.int64)
    return picks, order


def _beating(query: Query, keys: pa.Array) -> Condition:
    """Only a frame that comes before the last of these can still get in, which spares most sessions the filter."""
    key, extremes = pc.field(query.sort_by), pc.min_max(keys)
    beats = key > extremes["min"] if query.descending else key < extremes["max"]
    return Condition(beats, frozenset([str(query.sort_by)]))


def _first(table: pa.Table, count: int, direction: str) -> np.ndarray:
    """A partial sort, which passes over nulls. They fill what room is left."""
    valid = table.filter(table["key"].is_valid())
    best = valid["row"].take(pc.select_k_unstable(valid, count, [("key", direction), ("row", "ascending")]))
    missing = np.flatnonzero(table["key"].is_null().to_numpy())
    return np.concatenate([best.to_numpy(), missing])[:count]


def _sorted_batches(workspace: Workspace, query: Query, size: int) -> Iterator[tuple[list[Picked], np.ndarray | None]]:
    picks, order = ranked(workspace, query)
    for start in range(0, len(order), size):
        wanted = order[start : start + size]
        yield narrowed(picks, np.sort(wanted)), np.argsort(np.argsort(wanted))


def _batches(workspace: Workspace, query: Query, size: int) -> Iterator[tuple[list[Picked], np.ndarray | None]]:
    batch: list[Picked] = []
    room, left = size, np.inf if query.limit is None else query.limit
    for picks in matching(workspace, query.catalogue, query.filter):
        for record, rows in picks:
            while len(rows):
                count = int(min(room, left, len(rows)))
                batch.append(Picked(record, rows[:count]))
                rows, room, left = rows[count:], room - count, left - count
                if not (room and left):
                    yield batch, None
                    batch, room = [], size
                if not left:
                    return
    if batch:
        yield batch, None


def _load(workspace: Workspace, query: Query, picks: Sequence[Picked]) -> pa.Table:
    tables = []
    for start in range(0, len(picks), CHUNK_SESSIONS):
        loaded = load(workspace, query.catalogue, picks[start : start + CHUNK_SESSIONS], query.columns)
        tables.append(pa.table([loaded[name] for name in query.columns], schema=query.schema))
    return pa.concat_tables(tables)
