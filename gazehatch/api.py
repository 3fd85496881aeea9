"""The main job from Python. Each function does what the command of its name does."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from gazehatch.curator import services
from gazehatch.curator.services.frames import frames
from gazehatch.curator.services.processing import process
from gazehatch.curator.services.recordings import Imported, ImportOptions, import_paths, read_rig
from gazehatch.curator.services.releases import ReleaseRecord
from gazehatch.curator.services.workspaces import Workspace
from gazehatch.schemas.audience import Audience

__all__ = ["frames", "import_recordings", "process", "publish", "release"]

log = logging.getLogger(__name__)


def import_recordings(
    workspace: Workspace,
    *paths: str | os.PathLike[str],
    participant: str | None = None,
    study: str | None = None,
    audience: Audience | None = None,
    case_sensitive_ids: bool = False,
    face_audience: Audience | None = None,
    rig: str | os.PathLike[str] | None = None,
    on_notice: Callable[[str], None] = log.warning,
    **described: object,
) -> list[Imported]:
    """Import recordings, videos or stills. `on_notice` is told of each file and key that is passed over.

    `described` takes the command's options for a table of targets, such as `columns=` and `screen_px=`.
    """
    settings = read_rig(Path(rig) if rig else None, described)
    options = ImportOptions(study, audience, case_sensitive_ids, participant, face_audience, settings)
    return [imported for _, imported in import_paths(workspace, map(Path, paths), options, on_notice)]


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
