"""Fixations on a grid of markers, each confirmed by a click."""

from pydantic import Field

from gazehatch.curator.tasks.task import PlanContext, Task
from gazehatch.schemas.plan import PLAIN_SCREEN, ClipPlan, Keyframe, ScreenChange
from gazehatch.schemas.protocol import TaskSettings

LONGEST_FRAME_GAP_MS = 500
"""A marker ends with fewer frames if the camera delivers them more slowly than this."""


class Fixation(TaskSettings):
    """Cross-hair markers, shown one at a time and confirmed by a click or a tap."""

    columns: int = Field(default=7, ge=1, le=12)
    """Markers along the screen's longer side."""
    rows: int = Field(default=5, ge=1, le=12)
    """Markers along its shorter side."""
    frames: int = Field(default=10, ge=1, le=100)
    """Frames taken at each marker, and at each key of the keyboard task."""


def plan(fixation: Fixation, context: PlanContext) -> list[ClipPlan]:
    canvas, counts = context.canvas, (fixation.columns, fixation.rows)
    across, down = counts if canvas.width_px >= canvas.height_px else counts[::-1]
    positions = {f"marker-{number:02}": position for number, position in enumerate(canvas.grid(across, down), 1)}
    return marker_clips(positions, PLAIN_SCREEN, "rest_fixation", context)


def marker_clips(
    positions: dict[str, tuple[float, float]], screen: str, instruction: str, context: PlanContext
) -> list[ClipPlan]:
    """A clip a marker, in random order, so that a slow drift of the head cannot pass for a position on the screen."""
    frames = TASK.settings_in(context.protocol).frames
    return [
        ClipPlan(
            name=cue,
            task=TASK.name,
            instruction=instruction,
            cue=cue,
            rest=index == 0,
            starts_on_click=True,
            ends="frames",
            frames=frames,
            duration_ms=(frames + 2) * LONGEST_FRAME_GAP_MS,
            keyframes=[Keyframe(time_ms=0, x_px=positions[cue][0], y_px=positions[cue][1])],
            screens=[ScreenChange(time_ms=0, screen=screen)],
        )
        for index, cue in enumerate(context.random.sample(list(positions), len(positions)))
    ]


TASK = Task(
    name="fixation",
    settings=Fixation,
    plan=plan,
    texts={"rest_fixation": "Look at the centre of each cross, and tap or click it. Keep looking until it moves."},
    configuration="markers",
    baseline="locally-linear",
)
