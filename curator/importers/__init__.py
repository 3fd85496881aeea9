"""Recordings into a workspace. An importer reads one format; discovery, ownership and storing are shared."""

from gazehatch.curator.importers import gazecapture, logged_video, mpiifacegaze, recording_folder, stills_table, video
from gazehatch.curator.importers.importer import Importer
from gazehatch.schemas.registry import Registry

IMPORTERS: Registry[Importer] = Registry(
    "importer",
    video.IMPORTER,
    logged_video.IMPORTER,
    stills_table.IMPORTER,
    gazecapture.IMPORTER,
    mpiifacegaze.IMPORTER,
    recording_folder.IMPORTER,
)
"""From the most general to the most specific: of those that recognise a path, the last one reads it."""
