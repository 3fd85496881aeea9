"""Checking, repairing, backing up, restoring and moving a workspace."""

from collections.abc import Callable
from pathlib import Path

from gazehatch.curator.maintenance import backups
from gazehatch.curator.maintenance.backups import Restored, back_up
from gazehatch.curator.maintenance.check import Report, check
from gazehatch.curator.maintenance.inventory import Problem
from gazehatch.curator.maintenance.move import move
from gazehatch.curator.maintenance.repair import discard_orphans, refuse_strangers, repair
from gazehatch.curator.storage.workspace import Workspace

__all__ = [
    "Problem",
    "Report",
    "Restored",
    "back_up",
    "check",
    "discard_orphans",
    "discardable",
    "move",
    "repair",
    "restore",
]


def discardable(workspace: Workspace, before: Report, after: Report, even_strangers: bool) -> list[str]:
    """The orphans that were there both before and after a repair. A newer one may be an upload under way."""
    orphans = sorted(set(before.orphans).intersection(after.orphans))
    if orphans and not even_strangers:
        refuse_strangers(workspace)
    return orphans


def restore(
    folder: Path, root: Path, on_progress: Callable[[int, int], None], *, original: Path | None, original_lost: bool
) -> Restored:
    """Fill a workspace at `root`, which is created only if `folder` is a backup."""
    backups.require_backup(folder)
    return backups.restore(folder, Workspace(root), on_progress, original=original, original_lost=original_lost)
