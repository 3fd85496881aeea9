"""One check a file, each named after its flag."""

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
from gazehatch.schemas.registry import Registry

CHECKS: Registry[Check[Any]] = Registry(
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
