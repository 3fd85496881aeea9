"""Two curators' edits of one protocol, setting by setting."""

from collections.abc import Iterator
from typing import Any

from gazehatch.curator.protocols.model import checked_protocol
from gazehatch.schemas.protocol import Protocol

Settings = dict[str, Any]


def differences(before: Settings, after: Settings, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each setting that differs, by its dotted name, with both values."""
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from differences(old, new, f"{prefix}{name}.")
        elif old != new:
            yield prefix + name, old, new


def merge_edits(base: Protocol, mine: Protocol, theirs: Protocol) -> Protocol:
    """`theirs`, with each setting that `mine` changed from `base`. A list counts as one setting."""
    return checked_protocol(_merge(*(each.model_dump(mode="json") for each in (base, mine, theirs))))


def _merge(base: Any, mine: Any, theirs: Any) -> Any:
    if not all(isinstance(each, dict) for each in (base, mine, theirs)):
        return theirs if mine == base else mine
    absent = object()
    merged = {name: _merge(*(each.get(name, absent) for each in (base, mine, theirs))) for name in theirs | mine}
    return {name: value for name, value in merged.items() if value is not absent}
