"""A filter as a mapping: for each column, the values or ranges of which a frame must have one."""

from collections.abc import Iterable, Mapping
from numbers import Number, Real
from typing import Any

from gazehatch.schemas.errors import BadInput

NULL = "null"
MISSING = ("nan", "<NA>")
"""How NumPy and pandas print their nulls."""


def as_texts(values: Any) -> list[str]:
    """One value or several, from a list, NumPy, pandas or Arrow, as the command line would give them."""
    if isinstance(values, tuple) and len(values) == 2 and all(isinstance(each, Real | None) for each in values):
        low, high = ("" if each is None else each for each in values)
        raise BadInput(f'In a filter, write "{low}..{high}" for a range, or {list(values)} for just those two values.')
    if hasattr(values, "columns"):
        raise BadInput('A filter takes one column of a table, as in {"frame_id": table["frame_id"]}.')
    values = _plain(values)
    is_several = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    return [each if type(each) is str else _as_text(_plain(each)) for each in (values if is_several else [values])]


def _plain(value: Any) -> Any:
    """Arrow's, NumPy's and pandas' values as Python's."""
    convert = next((name for name in ("to_pylist", "as_py", "tolist") if hasattr(value, name)), None)
    return getattr(value, convert)() if convert else value


def _as_text(value: Any) -> str:
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).lower()
    if value is None or str(value) in MISSING:
        return NULL
    if not isinstance(value, Number):
        raise BadInput(
            f'A filter takes text, numbers, truths, None and ranges such as "1..5", and not {type(value).__name__}.'
        )
    return str(value)


def from_words(conditions: Iterable[str]) -> dict[str, list[str]]:
    """From the values of `--where`."""
    values: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = (part.strip() for part in condition.partition("="))
        if not (name and value) or name[-1] in "<>!":
            raise BadInput(f"--where takes NAME=VALUE or NAME=LOW..HIGH, and not {condition!r}.")
        values.setdefault(name, []).append(value)
    return values
