"""Finds what an importer recognises under a path, at any depth, and tells what else lies there."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from gazehatch.curator.importers import IMPORTERS, logged_video, stills_table, video
from gazehatch.curator.importers.file_names import as_spelt, folded, is_table
from gazehatch.curator.importers.importer import Importer, ImportOptions
from gazehatch.curator.media.still import STILL_SUFFIXES
from gazehatch.curator.storage.settings import DATABASE_FILE, SETTINGS_FILE
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.rig import Rig

SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
"""File managers leave these, and macOS also a `._NAME` beside each file on a foreign disk."""
NAMES_SHOWN = 5
"""How many of a folder's files a notice names for one reason, so that it fits on a line."""
ARCHIVE_SUFFIXES = {".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"}
SPREADSHEET_SUFFIXES = {".xlsx", ".xls", ".ods"}
RIG_IMPORTERS = (video.IMPORTER, logged_video.IMPORTER, stills_table.IMPORTER)
"""Those that the options for a lab's own files apply to. Other formats describe themselves."""
NOT_IN_RIG = "not in the rig's name_pattern or table of files"
STILLS_COMMAND = "`gazehatch import TABLE.csv --columns image=NAME,x=NAME,y=NAME --screen-px WxH`"


class ImportSource(NamedTuple):
    path: Path
    importer: Importer
    is_loose_video: bool = False
    """A video that a search came across, which may turn out to be the clip of another source."""


class Discovery:
    def __init__(self, paths: Iterable[Path], options: ImportOptions) -> None:
        self.sources: list[ImportSource] = []
        self.passed_over: dict[Path, str] = {}
        """Everything else, with the reason. The clips and screens of a recording may be among them."""
        self._options, self._importers = options, list(IMPORTERS.values())[::-1]
        self._tables_in = cache(lambda folder: sorted(p for p in folder.iterdir() if is_table(p) and p.name[0] != "."))
        self._no_rig = replace(options, rig=Rig())
        for path in map(as_spelt, paths):
            if not path.exists():
                raise NotFound(f"{path} does not exist.")
            if not path.is_dir():
                self.sources.append(ImportSource(path, self._importer_for(path) or self._last_resort(path)))
                continue
            # Videos last: a loose copy of a recording's clip would otherwise enrol a nameless second person.
            sources = sorted(self._search(path, set(), None), key=lambda source: source.is_loose_video)
            if not sources:
                raise BadInput(self._why_empty(path))
            self.sources += sources
        self._check_options()
        self._as_found = {os.path.abspath(path): path for path in self.passed_over if is_table(path)}  # noqa: PTH100

    def mark_used(self, path: Path) -> None:
        if self.passed_over.pop(path, None) is None:
            self.passed_over.pop(self._as_found.get(os.path.abspath(path), path), None)  # noqa: PTH100 (keeps links)

    def unused_tables(self, path: Path) -> str | None:
        """A sentence on the tables beside a video that is imported without one."""
        tables = self._tables_in(path.parent)
        own = [each for each in tables if folded(each.stem) == folded(path.stem)]
        if not (tables := own or [each for each in tables if each.suffix.lower() != ".txt"]):
            return None
        self.passed_over.pop(tables[0], None)
        others = f" (nor {len(tables) - 1:,} more)" if tables[1:] else ""
        return (
            f"the table {tables[0].name} beside it was not used{others}, so it has no labels. To use one, import the "
            f"video again with --log {quote(str(tables[0]))} --columns time=NAME,x=NAME,y=NAME --screen-px WxH."
        )

    def notices(self) -> Iterator[str]:
        """A line for each folder and reason. Every video is named, and the first few of other files."""
        groups = defaultdict(list)
        for path, reason in self.passed_over.items():
            groups[path.parent, reason].append(path)
        for (folder, reason), paths in groups.items():
            names = [path.name for index, path in enumerate(paths) if index < NAMES_SHOWN or video.is_video(path)]
            more = f" and {len(paths) - len(names):,} more" if len(paths) > len(names) else ""
            yield f"{folder}: passed over {', '.join(names)}{more} ({reason})."

    def _check_options(self) -> None:
        rig = self._options.rig
        for source in self.sources:
            takes_rig = source.importer in RIG_IMPORTERS and not (rig.has_stills and source.importer is video.IMPORTER)
            if rig != Rig() and not takes_rig and source.importer.recognises(source.path, self._no_rig):
                raise BadInput(
                    f"{source.path} is read as a {source.importer.name}, to which these options do not apply. "
                    "Import it without them."
                )
        if rig.log and Path(rig.log).is_absolute() and "{" not in rig.log and len(self.sources) > 1:
            raise BadInput(
                f"--log names one table, but there are {len(self.sources):,} videos. Import them one by one, give each "
                "table its video's name, or use --rig."
            )

    def _last_resort(self, path: Path) -> Importer:
        """A file that was named, and that no importer knows by its name."""
        suffix, rig = path.suffix.lower(), self._options.rig
        if suffix in ARCHIVE_SUFFIXES:
            raise BadInput(f"{path} is an archive. Unpack it, and import the folder.")
        if suffix in SPREADSHEET_SUFFIXES:
            raise BadInput(f"{path} is a spreadsheet. Save it as CSV UTF-8.")
        if suffix in STILL_SUFFIXES:
            raise BadInput(f"{path} is a still. List stills with their targets in a table, and run {STILLS_COMMAND}.")
        if is_table(path):
            raise BadInput(
                f"{path} is a table. For stills, run {STILLS_COMMAND}. For a video's targets, import the video with "
                f"--log {quote(str(path))}."
            )
        return stills_table.IMPORTER if rig.has_stills else logged_video.IMPORTER if rig.has_logs else video.IMPORTER

    def _why_empty(self, folder: Path) -> str:
        others = {path: reason for path, reason in self.passed_over.items() if path.is_relative_to(folder)}
        if archive := next((path for path in others if path.suffix.lower() in ARCHIVE_SUFFIXES), None):
            return f"{folder} holds no recording, but archives such as {archive.name}. Unpack them first."
        if unlisted := next((path for path, reason in others.items() if reason == NOT_IN_RIG), None):
            return f"Nothing in {folder} fits the rig's name_pattern or table of files. {unlisted} does not."
        has_stills = any(path.suffix.lower() in STILL_SUFFIXES for path in others)
        remedy = f" For its stills, run {STILLS_COMMAND}." if has_stills else ""
        return f"{folder} holds no recording.json, and no recording folders or videos.{remedy}"

    def _importer_for(self, path: Path) -> Importer | None:
        return next((each for each in self._importers if each.recognises(path, self._options)), None)

    def _search(self, folder: Path, visited: set[Path], enclosing: Importer | None) -> Iterator[ImportSource]:
        """`visited` keeps links from leading in circles. `enclosing` reads the nearest folder above."""
        visited.add(folder.resolve())
        if own := self._importer_for(folder):
            yield ImportSource(folder, own)
        enclosing = own or enclosing
        for entry in sorted(folder.iterdir()):
            name = entry.name.casefold()
            if name in SYSTEM_FILES or name.startswith("._") or (own and own.owns(entry)):
                continue
            if reason := _why_not_opened(entry, visited):
                self.passed_over[entry] = reason
            elif entry.is_dir():
                yield from self._search(entry, visited, enclosing)
            elif not (importer := self._importer_for(entry)):
                is_archive = entry.suffix.lower() in ARCHIVE_SUFFIXES
                self.passed_over[entry] = (
                    "an archive: unpack it" if is_archive else "not a video or a part of a recording"
                )
            elif importer in RIG_IMPORTERS and not self._options.files.describes(entry):
                self.passed_over[entry] = NOT_IN_RIG
            elif self._options.rig.has_stills and (importer is video.IMPORTER or name.endswith(".txt")):
                self.passed_over[entry] = "not a CSV table of stills"
            elif enclosing and importer is video.IMPORTER:
                # It may be a screen capture or someone else, so it is not taken for the recording's participant.
                self.passed_over[entry] = enclosing.unlisted
            else:
                yield ImportSource(entry, importer, importer is video.IMPORTER)


def _why_not_opened(entry: Path, visited: set[Path]) -> str | None:
    if entry.name.startswith("."):
        return "hidden"
    if not entry.exists():
        return "a link that leads nowhere"
    if (entry / DATABASE_FILE).exists() or (entry / SETTINGS_FILE).exists():
        return "a gazehatch workspace"
    return "reached twice" if entry.is_dir() and entry.resolve() in visited else None
