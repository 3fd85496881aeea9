"""What `where` means, for `frames` and for a release alike."""

import difflib
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.curation.added_columns import is_number
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.filters import NULL

TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
ROW = "__row"
ALL_COLUMNS = "`gazehatch.frames(workspace, limit=0)` has them all."
RANGE = re.compile(r"-?\d[\d.]*\.\.(-?[\d.]+)?|\.\.-?\d[\d.]*")


class Condition(NamedTuple):
    expression: pc.Expression
    columns: frozenset[str]
    """Those that it reads."""


def known_column(name: str, known: Iterable[str], otherwise: str = ALL_COLUMNS) -> str:
    if name not in (names := list(known)):
        near = difflib.get_close_matches(str(name), names)
        hint = f"Did you mean {' or '.join(near)}?" if near else otherwise
        raise BadInput(f"There is no column {name!r}. {hint}")
    return name


def from_expression(expression: pc.Expression, schema: pa.Schema) -> Condition:
    """Arrow does not list an expression's columns, so they are those without which it cannot be evaluated."""
    text = str(expression)
    mentioned = pa.schema([field for field in schema if field.name in text])
    if refusal := _refusal(expression, mentioned):
        if missing := refusal.partition("No match for FieldRef.Name(")[2].partition(") in ")[0]:
            known_column(missing, schema.names)
        raise BadInput(f"The filter {text[:200]} does not fit the columns: {refusal.splitlines()[0]}")
    needed = (field.name for index, field in enumerate(mentioned) if _refusal(expression, mentioned.remove(index)))
    return Condition(expression, frozenset(needed))


def from_values(field: pa.Field, wanted: Sequence[str]) -> Condition:
    """Any of these: text in any letter case, a number, a range such as `720..1080` or `..5`, a truth, or `null`."""
    column, texts = pc.field(field.name), [each.strip().lower() for each in wanted]
    options = [column.is_null()] if NULL in texts else []
    if field.type == pa.string():
        if ranges := list(filter(RANGE.fullmatch, texts)):
            raise BadInput(f"{field.name} is text, so it cannot be filtered by the range {ranges[0]}. List the values.")
        options.append(pc.utf8_lower(column).isin(pa.array(texts, pa.string())))
    elif field.type == pa.bool_():
        options += [column == _truth(field.name, text) for text in texts if text != NULL]
    elif is_number(field.type):
        options += _number_options(field, [text for text in texts if text != NULL])
    else:
        raise BadInput(f"{field.name} has several values a frame, so it takes a PyArrow expression as its filter.")
    return Condition(reduce(operator.or_, options, pc.scalar(False)), frozenset([field.name]))


def matches(value: object, wanted: str, *, is_id: bool = False) -> bool:
    """The same for one value of any type, such as a session's condition, whose text may hold a number or a truth.

    An ID is no number outside a range, since `1.1` and `1.10` are two people.
    """
    text, wanted = NULL if value is None else str(value).casefold(), wanted.strip().casefold()
    if text == wanted or value is None or (is_id and ".." not in wanted):
        return text == wanted
    if text in TRUTHS and wanted in TRUTHS:
        return TRUTHS[text] == TRUTHS[wanted]
    try:
        low, high = _bounds(wanted)
        return low <= float(value) <= high  # type: ignore[arg-type]
    except ValueError:
        return False


def passing_rows(columns: Mapping[str, pa.Array], count: int, conditions: Iterable[Condition]) -> np.ndarray:
    """The ascending indices of the rows that meet every condition."""
    if not (expressions := [each.expression for each in conditions]):
        return np.arange(count)
    try:
        passed = pa.table({**columns, ROW: np.arange(count)}).filter(reduce(operator.and_, expressions))
    except pa.ArrowException as error:
        raise BadInput(f"The filter cannot be evaluated: {error}") from error
    return np.sort(passed[ROW].to_numpy())


def _refusal(expression: pc.Expression, schema: pa.Schema) -> str:
    try:
        schema.append(pa.field(ROW, pa.int64())).empty_table().filter(expression)
    except (pa.ArrowException, TypeError) as error:
        return str(error)
    return ""


def _truth(name: str, text: str) -> bool:
    if text not in TRUTHS:
        raise BadInput(f"{name} is true or false, and cannot be {text!r}.")
    return TRUTHS[text]


def _bounds(text: str) -> tuple[float, float]:
    low, is_range, high = text.partition("..")
    bounds = float(low or "-inf"), float((high or "inf") if is_range else low)
    if bounds[0] > bounds[1]:
        raise BadInput(f"The range {text} holds nothing. Put the lower end first.")
    return bounds


def _number_options(field: pa.Field, texts: Sequence[str]) -> list[pc.Expression]:
    try:
        # In a float column's own precision, so that a bound of 0.1 includes a stored 0.1.
        bounds = np.array([_bounds(text) for text in texts], np.float32 if field.type == pa.float32() else float)
    except ValueError as error:
        raise BadInput(f"{field.name} takes a number or a range such as 1..5 or ..5, and not {texts}.") from error
    column, bounds = pc.field(field.name).cast(pa.float64(), safe=False), bounds.reshape(-1, 2).astype(float)
    is_range = bounds[:, 0] != bounds[:, 1]
    return [column.isin(bounds[~is_range, 0]), *((column >= low) & (column <= high) for low, high in bounds[is_range])]
