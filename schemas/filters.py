"""A filter as a mapping: for each column, the values or ranges of which a frame must have one."""

from collections.abc import Iterable
from typing import Any

from gazehatch.schemas.errors import BadInput


def as_texts(values: Any) -> list[str]:
    """One value or several, from a list, NumPy, pandas or Arrow, as the command line would give them."""
    if hasattr(values, "to_pylist"):
        values = values.to_pylist()
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return ["null" if each is None else str(each).lower() if isinstance(each, bool) else str(each) for each in several]


def from_words(conditions: Iterable[str]) -> dict[str, list[str]]:
    """From the values of `--where`."""
    values: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = (part.strip() for part in condition.partition("="))
        if not (name and value) or name[-1] in "<>!":
            raise BadInput(f"--where takes NAME=VALUE or NAME=LOW..HIGH, and not {condition!r}.")
        values.setdefault(name, []).append(value)
    return values
