"""What a check declares, and the view of a session that it works on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.tasks import recorded_tasks
from gazehatch.curator.tasks.task import Task
from gazehatch.schemas.columns.column import SIDES, Column
from gazehatch.schemas.protocol import Thresholds

NOTABLE_SHARE = 0.2
"""A fault in this share of a session's frames is worth a curator's look."""

Limits = TypeVar("Limits", bound=Thresholds)
Result = TypeVar("Result")


class Frames(dict[str, np.ndarray]):
    """One session by column: stored numbers as floats with NaN for null, and the flags of the checks so far.

    A vector is a row of numbers a frame, and text is an array of `str` with None for null.
    """

    def __init__(self, table: pa.Table, checks: "Mapping[str, Check[Any]] | None" = None) -> None:
        self.table = table
        self.checks = checks or {}
        """Those that judge the session, in order."""
        self.count = len(table)
        self.cleared: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(self.count, bool))
        """For each flag, the frames on which a curator cleared it."""
        self._texts: dict[str, dict[str, np.ndarray]] = {}
        self._results: dict[tuple[Any, ...], Any] = {}

    def __missing__(self, name: str) -> np.ndarray:
        column = self.table[name]
        if pa.types.is_fixed_size_list(column.type):
            values = np.full((self.count, column.type.list_size), np.nan)
            values[column.is_valid().to_numpy()] = pc.list_flatten(column).to_numpy().reshape(-1, column.type.list_size)
        else:
            values = column.to_numpy()
            values = values if column.type == pa.string() or pa.types.is_list(column.type) else values.astype(float)
        self[name] = values
        return self[name]

    def once(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        """`function(self, *arguments)`, kept for the next call, so that a check's flags and findings can share it."""
        if (key := (function, *arguments)) not in self._results:
            self._results[key] = function(self, *arguments)
        return self._results[key]

    def rows_by_text(self, name: str) -> dict[str, np.ndarray]:
        """For each value of a text column, which frames have it."""
        if name not in self._texts:
            encoded = self.table[name].combine_chunks().dictionary_encode()
            codes = encoded.indices.to_numpy(zero_copy_only=False)
            self._texts[name] = {text: codes == code for code, text in enumerate(encoded.dictionary.to_pylist())}
        return self._texts[name]

    def equals(self, name: str, text: str) -> np.ndarray:
        return self.rows_by_text(name).get(text, np.zeros(self.count, bool))

    def both_eyes(self, name: str) -> np.ndarray:
        """The left eye's values in row 0, and the right eye's in row 1."""
        return np.array([self[f"{side}_{name}"] for side in SIDES])

    def of_open_eyes(self, name: str) -> np.ndarray:
        """A shut eye shows no white, pupil or sharp edge, so a blink is given the session's median."""
        return np.where(self["blink"], quantile(self[name]), self[name])

    def of_tasks(self, wanted: Callable[[Task[Any]], bool]) -> np.ndarray:
        """Which frames were recorded in a wanted task."""
        return np.any([np.zeros(self.count, bool), *(rows for task, rows in self.tasks if wanted(task))], axis=0)

    @cached_property
    def tasks(self) -> list[tuple[Task[Any], np.ndarray]]:
        """Each installed task that the session holds, with its frames. A plain video has none."""
        known = recorded_tasks()
        return [(known[name], rows) for name, rows in self.rows_by_text("task").items() if name in known]

    @cached_property
    def moving(self) -> np.ndarray:
        return self.of_tasks(lambda task: task.moving)

    @cached_property
    def labelled(self) -> np.ndarray:
        """Which frames have a target or, where their task allows it, a cue."""
        cued = self.table["cue"].is_valid().to_numpy() & self.of_tasks(lambda task: task.looks_at != "target")
        return np.isfinite(self["target_x_px"]) | cued

    @cached_property
    def clips(self) -> list[slice]:
        starts = np.flatnonzero(np.diff(self["frame"], prepend=np.inf) <= 0)
        return [slice(*ends) for ends in pairwise([*starts, self.count])]


@dataclass(frozen=True)
class Finding:
    """Something that a curator should know about a whole session."""

    name: str
    reason: str
    fails: bool = False
    """Whether the session stays out of releases until a curator accepts it."""
    holds: bool = False
    """The same, where nothing is known to be wrong but evidence is lacking. The session is then held for review."""
    flag: str | None = None
    """A held session still gives the frames on which a curator cleared this flag."""


@dataclass(frozen=True, eq=False)
class Check(Generic[Limits]):
    name: str
    """The flag's column."""
    meaning: str
    """The column's description, for the reference and a release's card."""
    reason: str
    """Why a frame has the flag, as a sentence for a curator."""
    find: Callable[[Frames, Limits], np.ndarray]
    """Which frames have the flag."""
    thresholds: type[Limits] | None = None
    """Its settings under `[thresholds]`. Their descriptions become the form's help and the TOML's comments."""
    findings: Callable[[Frames, Limits], Iterable[Finding]] = lambda frames, thresholds: ()
    """What it says about the session, once all flags are raised and curators' decisions applied."""
    max_share: Any = None
    """A pydantic `Field` for the threshold `max_NAME_share`: a session fails when more of its frames have the flag."""
    title: str = ""
    """What a curator calls the flag, where its name with spaces will not do."""
    disqualifies: bool = True
    explains_no_iris: bool = False
    """A frame with this flag that lacks an iris counts as lost to the flag."""
    clearable: bool = True
    """False where neither a decision nor a task can lift the flag. No released frame has it, so it has no column."""
    shown_in_face: bool = False
    """A curator needs the whole face to judge it, not the eyes."""
    expected: bool = False
    """Every good session has it, so the player's "next flag" passes over it."""

    @property
    def column(self) -> Column:
        return Column(self.name, pa.bool_(), "", self.meaning, released=self.clearable)


def quantile(values: np.ndarray, share: float = 0.5) -> float:
    """The quantile of what is not NaN, or else NaN. On a clip's few values, `np.nanquantile` is twenty times slower."""
    known = np.sort(values[~np.isnan(values)])
    return float(known[int(share * len(known))]) if len(known) else np.nan
