"""Stills with their targets, from a lab's own table."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gazehatch.curator.importers.file_names import is_table
from gazehatch.curator.importers.image_finder import ImageFinder
from gazehatch.curator.importers.importer import Importer, ImportOptions, Recording, still_clips
from gazehatch.curator.importers.targets import NO_VALUE, TargetTable, read_targets
from gazehatch.curator.privacy.identity import normalise_id
from gazehatch.curator.tasks import recorded_task
from gazehatch.schemas.errors import BadInput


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
