"""Finds what an importer recognises under a path, at any depth, and tells what else lies there."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gazehatch.curator.importers import IMPORTERS, advice, logged_video, stills_table, video
from gazehatch.curator.importers.file_names import as_spelt, folded
from gazehatch.curator.importers.importer import Importer, ImportOptions
from gazehatch.curator.storage.settings import DATABASE_FILE, SETTINGS_FILE
from gazehatch.schemas.errors import BadInput, NotFound

SYSTEM_FILES = {".ds_store", "thumbs.db", "desktop.ini", "__macosx"}
"""File managers leave these, and macOS also a `._NAME` beside each file on a foreign disk."""
NAMES_SHOWN = 5
"""How many of a folder's files a notice names for one reason, so that it fits on a line."""
RIG_IMPORTERS = (video.IMPORTER, logged_video.IMPORTER, stills_table.IMPORTER)
"""Those that the options for a lab's own files apply to. Other formats describe themselves."""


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
        self._tables_in = cache(advice.tables_in)
        self._rig_files = {_absolute(path) for path in (options.rig_file, options.rig.files) if path}
        for path in map(as_spelt, paths):
            if not path.exists():
                raise NotFound(f"{path} does not exist.")
            if not path.is_dir():
                self.sources.append(ImportSource(path, self._importer_for(path) or self._last_resort(path)))
                continue
            # Videos last: a loose copy of a recording's clip would otherwise enrol a nameless second person.
            sources = sorted(self._search(path, set(), None), key=lambda source: source.is_loose_video)
            if not sources:
                raise BadInput(advice.on_empty_folder(path, self.passed_over))
            self.sources += sources
        self._check_options()
        self._as_found = {_absolute(path): path for path in self.passed_over}

    def mark_used(self, path: Path) -> None:
        self.passed_over.pop(self._as_found.get(_absolute(path), path), None)

    def unused_table(self, path: Path) -> str | None:
        """A sentence on the table beside a video that is imported without one."""
        by_stem, first = self._tables_in(path.parent)
        table = by_stem.get(folded(path.stem), first)
        if table is None or _absolute(table) in self._rig_files:
            return None
        self.mark_used(table)
        return advice.on_unused_table(table)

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
            if rig.columns and source.importer not in (logged_video.IMPORTER, stills_table.IMPORTER):
                raise BadInput(
                    f"{source.path} is read as a {source.importer.name}, to which these --columns do not apply. "
                    "Import it without them."
                )
        if rig.log and Path(rig.log).is_absolute() and "{" not in rig.log and len(self.sources) > 1:
            raise BadInput(
                f"--log names one table, but there are {len(self.sources):,} videos. Import them one by one, give each "
                "table its video's name, or use --rig."
            )

    def _last_resort(self, path: Path) -> Importer:
        """A file that was named, and that no importer knows by its name."""
        if remedy := advice.on_file(path):
            raise BadInput(remedy)
        rig = self._options.rig
        return stills_table.IMPORTER if rig.has_stills else logged_video.IMPORTER if rig.has_logs else video.IMPORTER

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
            if _absolute(entry) in self._rig_files:
                continue
            if reason := _why_not_opened(entry, visited):
                self.passed_over[entry] = reason
            elif entry.is_dir():
                yield from self._search(entry, visited, enclosing)
            elif not (importer := self._importer_for(entry)):
                self.passed_over[entry] = advice.on_other_file(entry)
            elif importer in RIG_IMPORTERS and not self._options.files.describes(entry):
                self.passed_over[entry] = advice.NOT_IN_RIG
            elif self._options.rig.has_stills and (importer is video.IMPORTER or name.endswith(".txt")):
                self.passed_over[entry] = "not a CSV table of stills"
            elif enclosing and importer is video.IMPORTER:
                # It may be a screen capture or someone else, so it is not taken for the recording's participant.
                self.passed_over[entry] = enclosing.unlisted
            else:
                yield ImportSource(entry, importer, importer is video.IMPORTER)


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (`resolve` would read the disk for each of many stills)


def _why_not_opened(entry: Path, visited: set[Path]) -> str | None:
    if entry.name.startswith("."):
        return "hidden"
    if not entry.exists():
        return "a link that leads nowhere"
    if (entry / DATABASE_FILE).exists() or (entry / SETTINGS_FILE).exists():
        return "a gazehatch workspace"
    return "reached twice" if entry.is_dir() and entry.resolve() in visited else None
