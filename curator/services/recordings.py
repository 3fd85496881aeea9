"""Importing recordings."""

import os
from pathlib import Path

from gazehatch.curator.importers.importer import ImportOptions
from gazehatch.curator.importers.importing import Imported, import_paths
from gazehatch.curator.importers.rig_file import read_rig
from gazehatch.schemas.audience import Audience

__all__ = ["ImportOptions", "Imported", "import_options", "import_paths"]


def import_options(
    *,
    participant: str | None = None,
    study: str | None = None,
    audience: Audience | None = None,
    face_audience: Audience | None = None,
    case_sensitive_ids: bool = False,
    rig: str | os.PathLike[str] | None = None,
    **rig_settings: object,
) -> ImportOptions:
    """The `rig_settings` that are not None override those of the `rig` file."""
    rig_file = Path(rig) if rig else None
    described = read_rig(rig_file, rig_settings)
    return ImportOptions(study, audience, case_sensitive_ids, participant, face_audience, described, rig_file)
