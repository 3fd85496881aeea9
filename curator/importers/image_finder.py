"""Finds the still that a cell of a lab's table names."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from gazehatch.curator.importers.file_names import FileFinder, as_spelt, folded, leaves_folder
from gazehatch.curator.media.still import STILL_SUFFIXES
from gazehatch.schemas.errors import BadInput, NotFound

LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")
WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:\.0*)?")
BY_PATH, BY_NAME = "path", "name"


class ImageFinder:
    """A cell is a path. Failing that, it is a file's name without its suffix, or the number in that name.

    One table's cells all match in one way, or a still that is missing would be replaced by a namesake.
    """

    def __init__(self, table_folder: Path, images: Path | None) -> None:
        self._table_folder, self._root = table_folder, as_spelt(images) if images else table_folder
        if not self._root.is_dir():
            raise NotFound(f"The folder of images, {self._root}, does not exist.")
        self._files = FileFinder(self._root, "Give --images with the folder that holds the stills.")
        self._first: tuple[str, str, Path] | None = None
        self.matched = ""
        """A sentence on the first cell that was no path."""

    def locate(self, cell: str) -> Path:
        way, path = self._match(cell)
        self._first = self._first or (way, cell, path)
        first_way, first_cell, first_path = self._first
        if way != first_way:
            raise BadInput(
                f"{cell[:200]!r} fits only {path}, but {first_cell!r} fits {first_path}. One of their stills seems to "
                "be missing. If not, give each its path from the table's folder."
            )
        return path

    def _match(self, cell: str) -> tuple[str, Path]:
        """The way in which it matched, which for a number is the rest of the file's name, and the file."""
        name = cell
        if leaves_folder(cell):
            whole = os.path.abspath(self._table_folder / cell.replace("\\", "/"))  # noqa: PTH100 (keeps links)
            name = os.path.relpath(whole, self._root)
        if path := self._files.find(name):
            return BY_PATH, path
        number = WHOLE_NUMBER.fullmatch(cell)
        alike = self._by_name.get(folded(name).replace("\\", "/")) or (number and self._by_name.get(int(number[1])))
        if not alike:
            raise BadInput(f"{cell[:200]} is missing from {self._root}. If the stills are elsewhere, give --images.")
        if len(alike) > 1:
            raise BadInput(f"{cell[:200]!r} could be {alike[0]} or {alike[1]}. Give --images with their one folder.")
        self.matched = self.matched or f"images were matched by name or number, as {cell!r} is {alike[0]}."
        path = self._files.locate(alike[0])
        return re.sub(r"\d+", "#", folded(path.stem)) if number else BY_NAME, path

    @cached_property
    def _by_name(self) -> dict[str | int, list[str]]:
        index: dict[str | int, list[str]] = defaultdict(list)
        for folder, subfolders, names in os.walk(self._root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            above = PurePosixPath(Path(folder).relative_to(self._root).as_posix())
            for path in (above / name for name in sorted(names) if not name.startswith(".")):
                if path.suffix.lower() in STILL_SUFFIXES:
                    keys: set[str | int] = {folded(path.name), folded(path.stem), folded(str(path.with_suffix("")))}
                    keys.update(int(number) for number in LAST_NUMBER.findall(path.stem))
                    for key in keys:
                        index[key].append(str(path))
        return index
