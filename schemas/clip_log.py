"""What happened during one clip, all on one clock. Labels come from this and never from the plan."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from gazehatch.schemas.contract import Contract
from gazehatch.schemas.document import Document

MAX_LOG_ROWS = 1_000_000

TaskName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
DEFAULT_TASK = "pursuit"
"""That of a log or recording which names none."""
STILL_TASK = "fixation"
STILL_INTERVAL_MS = 1000.0
"""Stills have an order but no times, so they are given these."""

Pairing = Literal["time", "frame", "still"]


def _never_backward(times_ms: list[float]) -> list[float]:
    for earlier, later in pairwise(times_ms):
        if later < earlier:
            raise ValueError(f"time runs backward, from {earlier} to {later} ms")
    return times_ms


Times = Annotated[list[float], Field(min_length=1, max_length=MAX_LOG_ROWS), AfterValidator(_never_backward)]


class DisplayLog(Contract):
    """What was drawn, as parallel arrays: a row for each refresh, for each frame, or for each change of the target."""

    time_ms: Times
    target_x_px: list[float | None]
    """Null where no target was drawn."""
    target_y_px: list[float | None]
    screen_a: list[str] = Field(default=[])
    """Empty where the screen is unknown. A log without screens leaves out this column and the next two."""
    screen_b: list[str] = Field(default=[])
    blend: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[])
    """0 shows only screen a, and 1 only screen b."""

    @model_validator(mode="before")
    @classmethod
    def _screens_are_optional(cls, columns: Any) -> Any:
        if not (isinstance(columns, dict) and isinstance(columns.get("time_ms"), list)):
            return columns
        rows = len(columns["time_ms"])
        screen_a = columns.get("screen_a", [""] * rows)
        return {"screen_a": screen_a, "screen_b": screen_a, "blend": [0.0] * rows} | columns

    @model_validator(mode="after")
    def _columns_are_equally_long(self) -> Self:
        if len({len(column) for _, column in self}) > 1:
            raise ValueError("the display log's columns differ in length")
        if any(bool(a) != bool(b) for a, b in zip(self.screen_a, self.screen_b, strict=True)):
            raise ValueError("a row names only one of screen_a and screen_b")
        return self

    @property
    def screens(self) -> set[str]:
        return {*self.screen_a, *self.screen_b} - {""}


class Click(Contract):
    time_ms: float
    x_px: float
    y_px: float


class ClipLog(Document):
    frame_times_ms: Times
    """When each camera frame reached the app, in presentation order."""
    display: DisplayLog
    task: TaskName = DEFAULT_TASK
    cue: str | None = Field(default=None, max_length=80)
    """The marker's name, the word to type, or `camera` or `away`."""
    clicks: list[Click] = Field(default=[], max_length=1000)
    pairing: Pairing = "time"
    """How a frame finds its row. With `frame` or `still`, row n is frame n's, and only a known latency shifts it."""
    target_cm: list[tuple[float, float] | None] | None = None
    """For stills, a data set's own `target_x_cm` and `target_y_cm`, which take the place of the set-up's."""
    frame_stamp: Literal["capture", "arrival"] | None = None
    """Whether the browser gave the time at which the camera took a frame, or only when it came. Null if unknown."""

    @model_validator(mode="after")
    def _rows_match_frames(self) -> Self:
        rows, frames = len(self.display.time_ms), len(self.frame_times_ms)
        if self.pairing != "time" and rows != frames:
            raise ValueError(f"the log has {rows} rows for {frames} frames, and needs one for each")
        if self.target_cm is not None and (self.pairing != "still" or len(self.target_cm) != rows):
            raise ValueError("target_cm needs one entry for each still")
        return self

    @classmethod
    def of_stills(cls, x_px: list[float | None], y_px: list[float | None], **fields: Any) -> Self:
        times_ms = [index * STILL_INTERVAL_MS for index in range(len(x_px))]
        display = DisplayLog(time_ms=times_ms, target_x_px=x_px, target_y_px=y_px)
        return cls(frame_times_ms=times_ms, display=display, pairing="still", **{"task": STILL_TASK} | fields)
