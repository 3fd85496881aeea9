"""How to read a lab's own files: the options of `gazehatch import`, which are also the keys of a rig file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, field_validator, model_validator

from gazehatch.schemas.contract import Contract, validating
from gazehatch.schemas.setup import ScreenSize, Setup

VIDEO_ROLES = ("time", "frame", "end", "x", "y", "xy", "participant")
STILL_ROLES = ("image", "x", "y", "xy", "participant", "session", "split")
NEED_COLUMNS = ("log", "images", "screen_px", "units", "target_offset_px", "time_unit", "video_start")
AMENDMENTS = ("screen_mm", "camera_mm", "focal_px", "mirrored", "device", "latency_ms", "task")
"""Without `columns`, these override what a recording folder or a data set says of itself."""
ONLY_FOR_VIDEOS = ("log", "time_unit", "video_start", "latency_ms")

Units = Literal["px", "fraction", "pix", "height", "norm", "cm"]
TimeUnit = Literal["ms", "s"]


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _split_pair(value: Any) -> Any:
    parts = re.split(r"\s*[xX\u00d7,]\s*", value.strip()) if isinstance(value, str) else value
    if not hasattr(parts, "__len__") or len(parts) != 2:
        raise ValueError(f"{value!r} is not two numbers, as in 1920x1080 or 170,-8")
    return parts


Size = Annotated[tuple[PositiveFloat, PositiveFloat], BeforeValidator(_split_pair)]
Point = Annotated[tuple[float, float], BeforeValidator(_split_pair)]


class Rig(Contract):
    columns: dict[str, str] = Field(default={})
    """The table's own heading for each role."""
    log: str | None = None
    """A video's table. In a rig file it is relative to the video, and may hold `{stem}` and the pattern's fields."""
    images: Path | None = None
    """The folder of a table's stills, if it is not the table's."""
    screen_px: Size | None = None
    screen_mm: Size | None = None
    camera_mm: Point | None = None
    focal_px: PositiveFloat | None = None
    mirrored: bool = False
    device: str | None = None
    units: Units = "px"
    target_offset_px: Point = (0, 0)
    """From the logged point to the one that was looked at: right and down."""
    time_unit: TimeUnit | None = None
    video_start: float | None = None
    task: str | None = None
    latency_ms: float | None = None
    name_pattern: str | None = None
    """The end of each file's path, with fields such as `{participant}`."""
    files: Path | None = None
    """A table with a row for each file."""
    conditions: dict[str, Any] = Field(default={}, max_length=100)

    @field_validator("columns", mode="before")
    @classmethod
    def _split_columns(cls, columns: Any) -> Any:
        if not isinstance(columns, str):
            return columns
        # A heading may itself hold a comma.
        parts = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", columns.strip().rstrip(","))]
        headings = {role.strip().lower(): heading.strip() for role, _, heading in parts}
        if not all(headings.values()) or len(headings) < len(parts):
            raise ValueError("give each role once, with its column, as in time=t,x=dot_x,y=dot_y")
        return headings

    @model_validator(mode="after")
    def _options_fit_together(self) -> Self:
        given = self.given
        if not self.columns:
            for name in (name for name in NEED_COLUMNS if name in given):
                raise ValueError(
                    f"{option(name)} describes a table of targets, so it needs --columns, as in time=NAME,x=NAME,"
                    "y=NAME. A recording folder has its own values in recording.json."
                )
            return self
        self._check_columns()
        for name in set(given) & set(ONLY_FOR_VIDEOS if self.has_stills else ["images"]):
            raise ValueError(f"{option(name)} is only for {'a video and its log' if self.has_stills else 'stills'}.")
        if self.screen_px is None:
            raise ValueError("--columns needs --screen-px, the size of the screen that showed the targets.")
        if self.units == "cm" and self.screen_mm is None:
            raise ValueError("--units cm needs --screen-mm.")
        return self

    def _check_columns(self) -> None:
        roles, what = (STILL_ROLES, "stills") if self.has_stills else (VIDEO_ROLES, "a video's log")
        if unknown := [role for role in self.columns if role not in roles]:
            raise ValueError(f"--columns has no role {unknown[0]!r} for {what}. Choose from {', '.join(roles)}.")
        if self.columns.keys() & {"x", "y", "xy"} not in ({"x", "y"}, {"xy"}):
            raise ValueError("--columns needs x= and y=, or else xy= for cells such as [0.2, -0.1].")
        if not self.columns.keys() & {"image", "time", "frame"}:
            raise ValueError("--columns needs time= or frame= for a video's log, or image= for stills.")
        if "end" in self.columns and "frame" in self.columns:
            raise ValueError("end= is for a table with a row a trial, and frame= for one with a row a frame.")

    @property
    def has_stills(self) -> bool:
        return "image" in self.columns

    @property
    def has_logs(self) -> bool:
        return bool(self.columns) and not self.has_stills

    @property
    def given(self) -> list[str]:
        return [name for name, field in Rig.model_fields.items() if getattr(self, name) != field.default]

    @property
    def setup(self) -> Setup:
        width_px, height_px = self.screen_px or (1, 1)
        return self.amended(Setup(screen=ScreenSize(width_px=width_px, height_px=height_px)))

    def amended(self, setup: Setup) -> Setup:
        fields = setup.model_dump() | self.model_dump(include={"mirrored", "device", "latency_ms"} & set(self.given))
        fields["screen"] |= dict(zip(("width_mm", "height_mm"), self.screen_mm or (), strict=False))
        if self.camera_mm:
            fields["camera"] |= dict(zip(("x_mm", "y_mm"), self.camera_mm, strict=True))
            fields["screen_pose"] = None
        if self.focal_px:
            fields["camera"] |= {"focal_px": self.focal_px, "focal_y_px": None}
        with validating("The set-up"):
            return Setup.model_validate(fields)
