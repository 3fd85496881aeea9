"""The main job from Python. Each function does what the command of its name does."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gazehatch.curator import services
from gazehatch.curator.services.frames import frames
from gazehatch.curator.services.processing import process
from gazehatch.curator.services.recordings import Imported, import_options, import_paths
from gazehatch.curator.services.releases import ReleaseRecord
from gazehatch.curator.services.workspaces import Workspace

__all__ = ["dry_run", "frames", "import_recordings", "process", "publish", "release"]

log = logging.getLogger(__name__)


def import_recordings(
    workspace: Workspace,
    *paths: str | os.PathLike[str],
    on_notice: Callable[[str], None] = log.warning,
    **options: Any,
) -> list[Imported]:
    """Import recordings, videos or stills. `options` are the command's, such as `participant=` and `columns=`.

    `on_notice` is told of each file and key that is passed over.
    """
    return [imported for _, imported in import_paths(workspace, map(Path, paths), import_options(**options), on_notice)]


def dry_run(
    *paths: str | os.PathLike[str], output: str | os.PathLike[str] = "dry-run.png", **options: Any
) -> "services.dry_run.DryRun":
    """What `import_recordings` would understand, with a picture of the targets against the eyes."""
    return services.dry_run.dry_run(map(Path, paths), import_options(**options), Path(output))


def release(
    workspace: Workspace,
    version: str,
    *,
    output: str | os.PathLike[str] | None = None,
    study: str | None = None,
    **settings: object,
) -> ReleaseRecord:
    """Make an immutable release and, given `output`, a copy that `datasets.load_dataset` opens."""
    checked = services.building.checked_settings(**settings)
    built = services.building.build(
        workspace, services.building.choose_study(workspace, study), version, checked, output
    )
    _remind(workspace)
    return built


def publish(workspace: Workspace, version: str, repo_id: str, *, study: str | None = None) -> str:
    """Put a release on the Hugging Face Hub, and return its address."""
    url = services.publishing.publish_release(workspace, services.releases.find(workspace, version, study).id, repo_id)
    _remind(workspace)
    return url


def _remind(workspace: Workspace) -> None:
    for reminder in services.withdrawal.reminders(workspace):
        log.warning("Reminder: %s", reminder)
