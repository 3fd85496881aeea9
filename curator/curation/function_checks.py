"""A check from a plain function: its name is the flag, its docstring the reason, and its defaults the thresholds."""

import inspect
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, create_model

from gazehatch.curator.curation.check import Check, Frames
from gazehatch.schemas.errors import BadInput, GazehatchError
from gazehatch.schemas.protocol import Thresholds

CheckFunction = Callable[..., ArrayLike]
FLAG_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
MAX_REASON_LENGTH = 300


def check_from(
    function: CheckFunction, name: str | None = None, *, reason: str | None = None, disqualifies: bool = True
) -> Check[Any]:
    """A parameter `p` with a number for its default becomes the threshold `NAME_p`."""
    if not callable(function):
        raise BadInput(f"A check is a function of a session's frames, and not {type(function).__name__}.")
    flag = name or getattr(function, "__name__", "")
    if not FLAG_NAME.fullmatch(flag):
        raise BadInput(f"{flag!r} cannot name a flag. Give a name of up to 40 lower-case letters, digits and _.")
    summary = (inspect.getdoc(function) or "") if inspect.isroutine(function) else ""
    reason = " ".join((reason or summary).split("\n\n")[0].split()) or f"The check {flag} flagged the frame."
    if len(reason) > MAX_REASON_LENGTH:
        raise BadInput(f"The reason for {flag} can have up to {MAX_REASON_LENGTH} characters. Shorten it.")
    reason += "" if reason.endswith((".", "?", "!")) else "."
    parameters = list(inspect.signature(function).parameters.values())[1:]
    numbers = {each.name: each.default for each in parameters if type(each.default) in (int, float)}
    fields: dict[str, Any] = {
        f"{flag}_{each}": (float, Field(default=default, description=f"`{each}` of the check {flag}."))
        for each, default in numbers.items()
    }

    def find(frames: Frames, thresholds: Thresholds) -> np.ndarray:
        values = {each: getattr(thresholds, f"{flag}_{each}", default) for each, default in numbers.items()}
        whole = {each: int(value) for each, value in values.items() if type(numbers[each]) is int and value % 1 == 0}
        return _flags_of(flag, lambda: function(frames, **values | whole), frames.count)

    thresholds = create_model(f"{flag}_thresholds", __base__=Thresholds, **fields) if fields else None
    return Check(flag, reason.removesuffix("."), reason, find, thresholds, disqualifies=disqualifies)


def _flags_of(name: str, call: Callable[[], ArrayLike], count: int) -> np.ndarray:
    try:
        found = np.asarray(call())
    except GazehatchError:
        raise
    except Exception as error:
        raise BadInput(f"The check {name} raised {type(error).__name__}: {error}") from error
    # A score would count as true wherever it is not 0, and a missing `return` as false everywhere.
    if found.dtype != bool or found.shape not in ((), (count,)):
        raise BadInput(
            f"The check {name} must return a boolean for each of a session's {count} frames, or one for all. "
            f"It returned {found.dtype} of shape {found.shape}."
        )
    return np.broadcast_to(found, count)
