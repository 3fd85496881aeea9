"""Trying an import. It is apart from `recordings`, since only it loads the face model."""

from gazehatch.curator.importers.dry_run import DryRun, dry_run

__all__ = ["DryRun", "dry_run"]
