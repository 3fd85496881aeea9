"""Checking, repairing, backing up, restoring and moving a workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gazehatch.api.arguments import PathLike, Progress, as_path, no_progress, optional_path
from gazehatch.api.opening import on_workspace
from gazehatch.curator import services
from gazehatch.curator.services.maintenance import Problem, Report, Restored
from gazehatch.curator.services.workspaces import Workspace


@dataclass(frozen=True)
class Repaired:
    recovered_clips: int
    deleted_files: int
    sessions_to_process: int
    """Damaged ones, which `process` makes again."""
    discarded_orphans: int
    report: Report
    """What `check` finds afterwards."""


@dataclass(frozen=True)
class TakenOver:
    former: Path | None
    """The workspace that was in charge, and is now a copy."""
    missing: Path | None
    """Where that one should have been. Withdraw again anyone who withdrew there since the copy."""


@on_workspace
def check(workspace: Workspace, *, on_progress: Progress = no_progress) -> Report:
    """Verify the database, the files and their checksums against each other. All is well if `problems` is empty."""
    return services.maintenance.check(workspace, on_progress)


@on_workspace
def repair(
    workspace: Workspace,
    *,
    discard_orphans: bool | Callable[[list[str]], bool] = False,
    even_strangers: bool = False,
    on_progress: Progress = no_progress,
) -> Repaired:
    """Recover orphaned uploads, delete leftovers, and have `process` redo damage.

    `discard_orphans` then deletes the orphans that are left, each of which may be the only copy. As a function, it is
    asked with their keys. `even_strangers` includes recordings of people whom the database lacks.
    """
    # The collector is above the services, so its rules for uploads are passed down.
    from gazehatch.collector.uploads import recover_clip

    before = check(workspace, on_progress=on_progress)
    done = services.maintenance.repair(workspace, before, recover_clip)
    report, discarded = check(workspace), 0
    orphans = services.maintenance.discardable(workspace, before, report, even_strangers) if discard_orphans else []
    if orphans and (not callable(discard_orphans) or discard_orphans(orphans)):
        discarded, report = services.maintenance.discard_orphans(workspace, orphans), check(workspace)
    return Repaired(done.recovered_clips, done.deleted_files, done.sessions_to_process, discarded, report)


@on_workspace
def backup(workspace: Workspace, folder: PathLike, *, on_progress: Progress = no_progress) -> list[Problem]:
    """Copy the database and the files as of one moment to a new folder. Returns the files that are damaged."""
    return services.maintenance.back_up(workspace, as_path(folder), on_progress)


def restore(
    folder: PathLike,
    workspace: PathLike,
    *,
    original: PathLike | None = None,
    original_lost: bool = False,
    on_progress: Progress = no_progress,
) -> Restored:
    """Fill a new workspace's folder from a backup, leaving out whoever has withdrawn since.

    `original` is where the backed-up workspace is now. If it is gone, `original_lost` makes the new one take over.
    """
    return services.maintenance.restore(
        as_path(folder), as_path(workspace), on_progress, original=optional_path(original), original_lost=original_lost
    )


@on_workspace
def take_over(workspace: Workspace, *, original: PathLike | None = None, files_lost: bool = False) -> TakenOver:
    """Put this copy in charge of its original's storage, release copies, backups and repositories.

    Everyone who was withdrawn here is then erased from all of those, for good.
    """
    news = services.takeover.take_over(workspace, optional_path(original), files_lost=files_lost)
    return TakenOver(news.primary.root if news.primary else None, news.missing)


@on_workspace
def move(
    workspace: Workspace,
    *,
    database_url: str | None = None,
    storage_url: str | None = None,
    on_progress: Progress = no_progress,
) -> list[str]:
    """Move the database, the files or both, and open the workspace again afterwards.

    Returns the old locations, which hold people's data until you delete them.
    """
    return services.maintenance.move(workspace, database_url, storage_url, on_progress)
