"""One check a file, each named after its flag."""

from functools import cache
from typing import Any

from gazehatch.curator.curation.check import Check
from gazehatch.curator.curation.checks import (
    bad_exposure,
    blink,
    blur,
    dark_screen,
    display_gap,
    eyes_outside,
    frozen,
    glare,
    no_face,
    not_following,
    other_face,
    second_face,
    too_far,
    warmup,
)
from gazehatch.curator.curation.function_checks import check_from
from gazehatch.schemas.registry import Registry, load_entry_points

CHECK_GROUP = "gazehatch.checks"


class CheckRegistry(Registry[Check[Any]]):
    def _load(self) -> None:
        super()._load()
        load_check_functions()


@cache
def load_check_functions() -> None:
    """An entry point names a plain function, or a `Check`."""
    load_entry_points(
        CHECK_GROUP, lambda name, found: CHECKS.register(found if isinstance(found, Check) else check_from(found, name))
    )


CHECKS = CheckRegistry(
    "check",
    other_face.CHECK,
    blink.CHECK,
    glare.CHECK,
    dark_screen.CHECK,
    no_face.CHECK,
    second_face.CHECK,
    eyes_outside.CHECK,
    too_far.CHECK,
    blur.CHECK,
    bad_exposure.CHECK,
    frozen.CHECK,
    display_gap.CHECK,
    warmup.CHECK,
    not_following.CHECK,
)
"""In the order that they run: a check may read the flags before it."""
