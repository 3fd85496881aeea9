"""Reading frames, looking at them, and adding columns and checks of one's own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import pyarrow as pa
from PIL.Image import Image

from gazehatch.api.arguments import PathLike, as_path
from gazehatch.api.opening import WorkspaceOrFolder, on_workspace, opened
from gazehatch.curator import services
from gazehatch.curator.services.added_columns import AddedColumns
from gazehatch.curator.services.frames import Where
from gazehatch.curator.services.study_checks import Check, CheckFunction, CheckRecord, check_from
from gazehatch.curator.services.workspaces import Workspace


@on_workspace
def frames(
    workspace: Workspace,
    study: str | None = None,
    where: Where = None,
    columns: Iterable[str] | None = None,
    images: bool = False,
    *,
    sort_by: str | None = None,
    descending: bool = False,
    limit: int | None = None,
) -> pa.Table:
    """Processed frames, flagged ones included, with their session's conditions, answers and device.

    `where` is a PyArrow expression, or a dict such as `{"usable": True, "distance_mm": "..400"}`. Only the frames that
    pass it and `limit` are loaded, and only their `columns`. `images` adds the eye crops, heatmaps and thumbnail, each
    as the bytes of a JPEG or PNG file.
    """
    query = services.frames.plan(
        workspace, study, where, columns, images=images, sort_by=sort_by, descending=descending, limit=limit
    )
    return services.frames.table(workspace, query)


@on_workspace
def iter_frames(
    workspace: Workspace,
    study: str | None = None,
    where: Where = None,
    columns: Iterable[str] | None = None,
    images: bool = False,
    *,
    sort_by: str | None = None,
    descending: bool = False,
    limit: int | None = None,
    batch_size: int | None = None,
) -> Iterator[pa.Table]:
    """The rows of `frames` in tables of `batch_size`, which by default is 50,000, or 1,000 with images."""
    query = services.frames.plan(
        workspace, study, where, columns, images=images, sort_by=sort_by, descending=descending, limit=limit
    )
    return services.frames.batches(workspace, query, batch_size)


@on_workspace
def write_frames(
    workspace: Workspace,
    output: PathLike,
    *,
    study: str | None = None,
    where: Where = None,
    columns: Iterable[str] | None = None,
) -> int:
    """Write `frames` as a Parquet file, which a withdrawal will name. Returns the number of rows."""
    return services.frames.write(workspace, services.frames.plan(workspace, study, where, columns), as_path(output))


def show(
    rows: Any,
    *,
    workspace: WorkspaceOrFolder | None = None,
    captions: Sequence[str] | None = None,
    per_row: int = 4,
    overlays: bool = True,
) -> Image:
    """A contact sheet: each frame's eyes with iris and reflection marked, its target, and why it is not usable.

    `rows` is a table with images, from `frames` or a release. With `workspace`, a list or table of `frame_id` will do.
    `captions` names the columns to print, which by default are the first three numbers that you added.
    """
    with nullcontext() if workspace is None else opened(workspace) as found:
        return services.frames.contact_sheet(rows, found, captions, per_row, overlays)


@on_workspace
def add_columns(
    workspace: Workspace,
    name: str,
    table: Any,
    *,
    description: str = "",
    append: bool = False,
    skip_unknown: bool = False,
) -> AddedColumns:
    """Store a pandas or Arrow table that is keyed by `frame_id`. Its column `c` then appears as `NAME_c`.

    It replaces all that `name` held, unless `append` is set, which replaces only these frames' values. An ID of no
    processed frame is refused, unless `skip_unknown` is set. `description` goes on the card of a release.
    """
    return services.added_columns.add(workspace, name, table, description, append, skip_unknown)


@on_workspace
def list_columns(workspace: Workspace) -> list[AddedColumns]:
    """What `add_columns` has stored, by name."""
    return services.added_columns.listing(workspace)


@on_workspace
def remove_columns(workspace: Workspace, name: str) -> None:
    """Delete what was added under this name. No release changes."""
    services.added_columns.remove(workspace, name)


@on_workspace
def add_check(
    workspace: Workspace,
    function: CheckFunction,
    *,
    name: str | None = None,
    reason: str | None = None,
    disqualifies: bool = True,
    study: str | None = None,
) -> CheckRecord:
    """Make a function a check of the study. It gets a session's `Frames`, and returns which of them have the flag.

    The flag has the function's name, and its docstring is the reason. What it finds is stored, so every process sees
    it. A session that is processed where the function is not at hand is held for review until this is called again.
    """
    check = check_from(function, name, reason=reason, disqualifies=disqualifies)
    return services.study_checks.add(workspace, check, study)


def as_check(
    function: CheckFunction, *, name: str | None = None, reason: str | None = None, disqualifies: bool = True
) -> Check[Any]:
    """What an entry point in `gazehatch.checks` names, where the plain function's defaults will not do."""
    return check_from(function, name, reason=reason, disqualifies=disqualifies)


@on_workspace
def list_checks(workspace: Workspace, *, study: str | None = None) -> list[CheckRecord]:
    """Every check that judges the study, with the number of frames that it flags."""
    return services.study_checks.listing(workspace, study)


@on_workspace
def remove_check(workspace: Workspace, name: str, *, study: str | None = None) -> None:
    """Remove one of the study's own checks. Frames that only it disqualified become usable again."""
    services.study_checks.remove(workspace, name, study)
