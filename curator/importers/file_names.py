"""Finds the files that a table or a description names."""

import os
import re
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from gazehatch.schemas.errors import BadInput

LEAVES_FOLDER = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def folded(name: str) -> str:
    """macOS writes "é" in a file's name as two code points, and Windows ignores letter case."""
    return unicodedata.normalize("NFC", name).casefold()


def leaves_folder(name: str) -> bool:
    return bool(LEAVES_FOLDER.search(name))


class FileFinder:
    """Matches names in any letter case, Unicode form and slash, never outside its folder. Lists each folder once."""

    def __init__(self, folder: Path, remedy: str = "Copy the file into it.") -> None:
        self.folder, self._remedy = folder, remedy
        self._listing = cache(_listing)
        self._as_path = cache(Path)

    def locate(self, name: str, subfolder: str = "") -> Path:
        written, name = name, f"{subfolder}/{name}" if subfolder else name
        if leaves_folder(written):
            raise self._outside(name)
        if (path := self.find(name)) is None:
            raise BadInput(f"{name[:200]} is missing.")
        return path

    def find(self, name: str) -> Path | None:
        if leaves_folder(name):
            raise self._outside(name)
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
        place, entry, is_linked = str(self.folder), None, False
        for part in parts:
            alike = self._listing(place).get(folded(part), [])
            if len(alike) > 1:
                alike = [each for each in alike if each.name == part]
            if len(alike) != 1:
                return None
            entry = alike[0]
            above, place, is_linked = place, entry.path, is_linked or entry.is_symlink()
        if is_linked and not Path(os.path.realpath(place)).is_relative_to(self.folder.resolve()):
            raise self._outside(name)
        if entry is None or not entry.is_file():
            raise BadInput(f"{name[:200]} is not a file.")
        return self._as_path(above) / entry.name

    def _outside(self, name: str) -> BadInput:
        return BadInput(f"{name[:200]!r} leads outside the recording folder. {self._remedy}")


def _listing(folder: str) -> dict[str, list[os.DirEntry[str]]]:
    entries = defaultdict(list)
    if Path(folder).is_dir():
        with os.scandir(folder) as found:
            for entry in found:
                entries[folded(entry.name)].append(entry)
    return entries


def as_spelt(path: Path) -> Path:
    """A path that a user typed, in the disk's Unicode form and letter case. Unchanged if there is no such file."""
    if path.exists() or path.parent == path:
        return path
    parent = as_spelt(path.parent)
    alike = _listing(str(parent)).get(folded(path.name), [])
    return parent / alike[0].name if len(alike) == 1 else path
