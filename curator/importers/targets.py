"""A lab's table of targets: its rows by role, with positions in pixels from the screen's top left."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np

from gazehatch.curator.csv_reader import CsvRow, read_rows
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.rig import Rig, Units
from gazehatch.schemas.setup import ScreenSize

NUMBER_ROLES = ("time", "frame", "end", "x", "y")
NO_VALUE = frozenset({"none", "nan", "na", "n/a", "null", "undefined", "--"})
"""How Python, NumPy, R, BIDS and JavaScript write a missing value."""
NUMBER = r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
POSITION = re.compile(rf"\s*{NUMBER}(?:\s*[,;]\s*|\s+){NUMBER}\s*")
BRACKETS = re.compile(r"np\.(?:float|int)\d+|array|[\[\]()]")
"""PsychoPy saves `str(position)`, and that is a list, a tuple or a NumPy array."""
MAX_OUTSIDE_SHARE = 0.01
MIN_EXTENT_SHARE = 0.02
"""Targets that all lie this near the origin of a small unit were given in a larger one."""
SMALL_UNITS = {"px": "pixels", "pix": "pixels", "cm": "centimetres"}
ORIGINS = {"px": "the top left, y down", "fraction": "the top left, y down"}


@dataclass(frozen=True)
class TargetTable:
    path: Path
    rows: list[CsvRow]
    """Their cells are keyed by role."""
    target_px: np.ndarray
    """A row for each, with NaN where it has no target."""
    understood: str
    objections: list[str]

    def column(self, role: str) -> list[Any]:
        return [row.cells.get(role) for row in self.rows]

    def error(self, index: int, problem: str) -> BadInput:
        return BadInput(f"{self.path.name}, line {self.rows[index].line}: {problem}")


def read_targets(path: Path, rig: Rig) -> TargetTable:
    headings = dict(rig.columns)
    if "x" in headings and headings["x"] == headings["y"]:
        headings["xy"] = headings.pop("x")
        del headings["y"]
    numbers = [heading for role, heading in headings.items() if role in NUMBER_ROLES]
    texts = [heading for role, heading in headings.items() if role not in NUMBER_ROLES]
    rows = [
        CsvRow(row.line, {role: row.cells[heading] for role, heading in headings.items()})
        for row in read_rows(path, texts, numbers, no_number=NO_VALUE)
    ]
    logged = np.array([_position(path, row) for row in rows], float)
    known = logged[~np.isnan(logged[:, 0])]
    if not len(known):
        raise BadInput(f"{path.name} has no row with a target. Check the names in --columns.")
    screen = rig.setup.screen
    target_px = to_px(logged, rig.units, screen) + rig.target_offset_px
    low, high = np.nanmin(target_px, axis=0), np.nanmax(target_px, axis=0)
    understood = (
        f"{path.name}: {counted(len(rows), 'row')}, {len(known):,} with a target, in {rig.units} from "
        f"{ORIGINS.get(rig.units, 'the centre, y up')}. That is x {low[0]:.0f} to {high[0]:.0f} and y {low[1]:.0f} to "
        f"{high[1]:.0f} px."
    )
    objections = []
    if problem := _unit_problem(logged, rig.units, rig, rows):
        fitting = [each for each in get_args(Units) if each != "cm" or screen.width_mm]
        fitting = [each for each in fitting if not _unit_problem(logged, each, rig, rows)]
        hint = f" The targets would fit with --units {' or '.join(fitting)}." if fitting else ""
        objections.append(f"{path.name}{problem} Check --screen-px and --units.{hint}")
    return TargetTable(path, rows, target_px, understood, objections)


def to_px(positions: np.ndarray, units: Units, screen: ScreenSize) -> np.ndarray:
    """PsychoPy's units count from the centre with y up, and its `cm` takes pixels to be square."""
    size = np.array([screen.width_px, screen.height_px])
    if units in ORIGINS:
        return positions * (size if units == "fraction" else 1)
    px_per_cm = 10 * screen.width_px / (screen.width_mm or np.nan)
    px_per_unit: Any = {"pix": 1, "height": screen.height_px, "norm": size / 2, "cm": px_per_cm}[units]
    return size / 2 + positions * px_per_unit * (1, -1)


def is_outside(target_px: np.ndarray, width_px: float, height_px: float) -> np.ndarray:
    return (abs(target_px / (width_px, height_px) - 0.5) > 0.5 + MAX_OUTSIDE_SHARE + 1e-9).any(axis=1)


def unlabel_outside(target_px: np.ndarray, screen: ScreenSize, session: str) -> tuple[np.ndarray, list[str]]:
    """Nobody can correct a public data set, so a wrong target costs its own label and a notice, and not the import."""
    outside = is_outside(target_px, screen.width_px, screen.height_px)
    notice = f"{counted(int(outside.sum()), 'still')} ({session}) got no label, for a target outside the screen."
    return np.where(outside[:, None], np.nan, target_px), [notice] if outside.any() else []


def _position(path: Path, row: CsvRow) -> tuple[float | None, float | None]:
    if "xy" not in row.cells:
        if (row.cells["x"] is None) != (row.cells["y"] is None):
            raise BadInput(f"{path.name}, line {row.line}: only one of x and y is given. Fill in both, or neither.")
        return row.cells["x"], row.cells["y"]
    text = BRACKETS.sub(" ", row.cells["xy"])
    if (found := POSITION.fullmatch(text)) and np.isfinite(position := (float(found[1]), float(found[2]))).all():
        return position
    if set(text.casefold().replace(",", " ").split()) <= NO_VALUE:
        return None, None
    raise BadInput(f"{path.name}, line {row.line}: {row.cells['xy'][:40]!r} is not a position such as [0.2, -0.1].")


def _unit_problem(logged: np.ndarray, units: Units, rig: Rig, rows: list[CsvRow]) -> str | None:
    """Why the targets cannot be in these units, as the rest of a sentence that starts with the file's name."""
    screen = rig.setup.screen
    target_px = to_px(logged, units, screen) + rig.target_offset_px
    if len(outside := np.flatnonzero(is_outside(target_px, screen.width_px, screen.height_px))):
        x_px, y_px = target_px[outside[0]]
        return (
            f", line {rows[outside[0]].line}: the target is at {x_px:.0f}, {y_px:.0f} px, outside the "
            f"{screen.width_px:g} x {screen.height_px:g} screen ({len(outside):,} of {len(rows):,} rows are)."
        )
    extent_px = np.nanmax(abs(to_px(logged, units, screen) - to_px(np.zeros(2), units, screen)))
    is_huddled = extent_px < MIN_EXTENT_SHARE * max(screen.width_px, screen.height_px)
    if is_huddled and units in SMALL_UNITS and (extent_px > 0 or units in ORIGINS):
        return f": no target is further than {extent_px:.3g} px from the origin, so these are not {SMALL_UNITS[units]}."
    return None
