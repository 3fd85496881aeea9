"""Importing recordings."""

from gazehatch.curator.importers.importer import ImportOptions
from gazehatch.curator.importers.importing import Imported, import_paths
from gazehatch.curator.importers.rig_file import read_rig

__all__ = ["ImportOptions", "Imported", "import_paths", "read_rig"]
