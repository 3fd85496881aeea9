"""Blanking people's IDs in the free text that a reviewer is sent: notes, file names and imported conditions."""

import re
from collections.abc import Mapping
from typing import Any

from flask import g

FREE_TEXT = {"note", "error", "headline", "changes", "conditions", "answers", "clips", "failures", "categories"}
"""Whatever a page, a reply or a CSV file is given under these names."""
FILE_NAME = re.compile(r".*?\.\w{2,5}: ")
"""It opens the reason of a plain video. The rest is ours, and its figures must not be taken for IDs."""


def masked(value: Any, name: str = "", is_free: bool = False) -> Any:
    """A copy for a reviewer, and the value itself for a curator."""
    if "mask" not in g:
        return value
    is_free = is_free or name in FREE_TEXT
    if isinstance(value, str):
        if name == "reason" and (found := FILE_NAME.match(value)):
            return g.mask(found[0]) + value[found.end() :]
        return g.mask(value) if is_free else value
    if is_free and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: masked(each, key, is_free) for key, each in value.items()}
    # The player's lists of numbers are long.
    if isinstance(value, list) and value and not isinstance(value[0], int | float | None):
        return [masked(each, name, is_free) for each in value]
    return value
