"""The functions that `gazehatch` exports, a module a subject. Each parses, calls a service and returns records."""

from typing import Any

import gazehatch


def __getattr__(name: str) -> Any:
    if name not in dir(gazehatch):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(gazehatch, name)
