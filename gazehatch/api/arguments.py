"""What several functions take. It loads nothing heavy."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[int, int], None]
"""Called with what is done and the total."""
ProgressBars: TypeAlias = Callable[[str], AbstractContextManager[Progress]]
"""For work of several steps: given a step's title, a context that yields its `Progress`."""


def no_progress(done: int, total: int) -> None: ...


def no_bars(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


def as_path(path: PathLike) -> Path:
    """A shell would have expanded `~`."""
    return Path(path).expanduser()


def optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else as_path(path)
