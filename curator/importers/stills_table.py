"""Stills with their targets, from a lab's own table."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from gazehatch.curator.importers.file_names import FileFinder, as_spelt, folded, is_table, leaves_folder
from gazehatch.curator.importers.importer import Importer, ImportOptions, Recording, still_clips
from gazehatch.curator.importers.targets import NO_VALUE, TargetTable, read_targets
from gazehatch.curator.media.still import STILL_SUFFIXES
from gazehatch.curator.privacy.identity import normalise_id
from gazehatch.curator.tasks import recorded_task
from gazehatch.schemas.errors import BadInput, NotFound

LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")
WHOLE_NUMBER = re.compile(r"(\d{1,18})(?:\.0*)?")


def read_stills(path: Path, options: ImportOptions) -> Iterator[Recording]:
    rig, details = options.rig, options.files.details(path)
    if rig.task and recorded_task(rig.task).moving:
        raise BadInput(f"a still has one target, so it cannot have --task {rig.task}. Leave the option out.")
    if options.participant and "participant" in rig.columns:
        raise BadInput("--participant and participant= both say who is in the stills. Give one of them.")
    table = read_targets(path, rig)
    finder = ImageFinder(path.parent, rig.images)
    images = _images(table, finder)
    sessions, splits = _sessions(table, images, details.fields.get("participant"))
    notices = [finder.matched] if finder.matched else []
    if left_out := len(table.rows) - len(images):
        notices.append(f"{left_out:,} rows were left out, since they have no image or repeat an earlier row.")
    for (participant, session), rows in sessions.items():
        yield Recording(
            still_clips(path, [images[row] for row in rows], table.target_px[rows]),
            participant,
            setup=rig.setup,
            conditions=details.conditions | ({"session_name": session} if session else {}),
            notices=notices,
            split=splits.get(participant) or details.fields.get("split"),
            tables=[path],
            understood=[table.understood],
            objections=table.objections,
        )
        notices = []


IMPORTER = Importer(
    "table of stills",
    recognises=lambda path, options: options.rig.has_stills and is_table(path),
    read=read_stills,
)


class ImageFinder:
    """A cell is a path. Failing that, it is a file's name without its suffix, or the number in that name."""

    def __init__(self, table_folder: Path, images: Path | None) -> None:
        self._table_folder, self._root = table_folder, as_spelt(images) if images else table_folder
        if not self._root.is_dir():
            raise NotFound(f"The folder of images, {self._root}, does not exist.")
        self._files = FileFinder(self._root, "Give --images with the folder that holds the stills.")
        self.matched = ""
        """A sentence on the first cell that was no path."""

    def locate(self, cell: str) -> Path:
        name = cell
        if leaves_folder(cell):
            whole = os.path.abspath(self._table_folder / cell.replace("\\", "/"))  # noqa: PTH100 (keeps links)
            name = os.path.relpath(whole, self._root)
        if path := self._files.find(name):
            return path
        number = WHOLE_NUMBER.fullmatch(cell)
        alike = self._by_name.get(folded(name).replace("\\", "/")) or (number and self._by_name.get(int(number[1])))
        if not alike:
            raise BadInput(f"{cell[:200]} is missing from {self._root}. If the stills are elsewhere, give --images.")
        if len(alike) > 1:
            raise BadInput(f"{cell[:200]!r} could be {alike[0]} or {alike[1]}. Give --images with their one folder.")
        self.matched = self.matched or f"images were matched by name or number, as {cell!r} is {alike[0]}."
        return self._files.locate(alike[0])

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


def _images(table: TargetTable, finder: ImageFinder) -> dict[int, Path]:
    """By row, leaving out rows with neither image nor target, and exact repeats."""
    images, first_rows = {}, dict[Path, int]()
    for index, cell in enumerate(table.column("image")):
        if (not cell or cell.casefold() in NO_VALUE) and np.isnan(table.target_px[index, 0]):
            continue
        if not cell:
            raise table.error(index, "the target has no image. Name it, or remove the row.")
        try:
            path = finder.locate(cell)
        except BadInput as error:
            raise table.error(index, str(error)) from error
        first = table.rows[first_rows.setdefault(path, index)]
        if first is table.rows[index]:
            images[index] = path
        elif first.cells | {"image": cell} != table.rows[index].cells:
            raise table.error(index, f"{cell} is also on line {first.line}, with other values. Keep one of the rows.")
    return images


def _sessions(
    table: TargetTable, images: dict[int, Path], participant: str | None
) -> tuple[dict[tuple[str | None, str], list[int]], dict[str | None, str]]:
    """The rows of each participant and session, and each participant's split."""
    sessions, splits = defaultdict(list), dict[str | None, str]()
    for index in images:
        cells = table.rows[index].cells
        if cells.get("participant") == "":
            raise table.error(index, "the participant is empty. Fill it in, or remove the row.")
        person = normalise_id(cells["participant"]) if "participant" in cells else participant
        sessions[person, normalise_id(cells.get("session", ""))].append(index)
        if (split := cells.get("split", "").casefold()) and splits.setdefault(person, split) != split:
            raise table.error(
                index,
                f"{person or 'the one participant'} is in both {splits[person]} and {split}, but a person has one "
                "split, or a model would be tested on a face that it knows. Give that column as session= instead.",
            )
    return sessions, splits
