"""A session's numbers, as the player draws them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazehatch.curator.curation.added_columns import is_number
from gazehatch.curator.curation.check import Check, Frames
from gazehatch.curator.curation.flags import title_of
from gazehatch.curator.curation.losses import NO_IRIS
from gazehatch.curator.curation.study_checks import checks_in
from gazehatch.schemas.columns.column import SIDES
from gazehatch.schemas.sources import ProcessedSession, ScreenRef

NUMBERS = ("time_ms", "target_x_px", "target_y_px", "target_x_deg", "target_y_deg", "blend", "distance_mm")


def player_data(
    session: ProcessedSession, table: pa.Table, screens: Mapping[str, ScreenRef], added: Mapping[str, pa.ChunkedArray]
) -> dict[str, Any]:
    frames, checks = Frames(table), checks_in(table)
    starts = np.cumsum([0, *(clip.frame_count for clip in session.clips)]).tolist()
    clips = [
        {"ordinal": clip.ordinal, "name": clip.name, "start": start, "stop": start + clip.frame_count}
        | {"cue": table["cue"][start + clip.frame_count // 2].as_py()}
        for clip, start in zip(session.clips, starts, strict=False)
        if clip.frame_count
    ]
    numbers = {name: frames[name] for name in NUMBERS}
    numbers |= {f"eye_{axis}_deg": _eye_direction_deg(frames, axis) for axis in "xy"}
    for side in SIDES:
        numbers |= _eye_marks(frames, side)
    marks = {name: table[name].to_numpy() for name in ("rejected", *checks, "unlabelled")}
    has_irises = np.isfinite(numbers["left_iris_radius"] + numbers["right_iris_radius"])
    marks[NO_IRIS] = ~has_irises & ~marks["blink"] & ~marks["no_face"] & ~marks["eyes_outside"]
    indices = {name: index for index, name in enumerate(screens)}
    return {
        "area": session.setup and session.setup.area.model_dump(include={"width_px", "height_px"}),
        "clips": clips,
        "numbers": {name: _json_numbers(values) for name, values in numbers.items()},
        "usable": table["usable"].to_numpy().astype(int).tolist(),
        "marks": [_mark(name, raised, checks.get(name)) for name, raised in marks.items() if raised.any()],
        "added": [_added(name, values) for name, values in added.items() if _is_drawn(values)],
        "screens": [{"name": name, "sha256": ref.sha256, "as_shown": ref.as_shown} for name, ref in screens.items()],
        "shown": [[indices.get(name) for name in table[column].to_pylist()] for column in ("screen_a", "screen_b")],
    }


def _mark(name: str, raised: np.ndarray, check: Check[Any] | None) -> dict[str, Any]:
    """A lane of the timeline: a flag, or another reason that frames are lost."""
    mark = {"name": name, "title": title_of(name), "rows": raised.astype(int).tolist()}
    return mark | ({"expected": check.expected, "disqualifies": check.disqualifies} if check else {})


def _is_drawn(values: pa.ChunkedArray) -> bool:
    return not pa.types.is_nested(values.type) and values.null_count < len(values)


def _added(name: str, values: pa.ChunkedArray) -> dict[str, Any]:
    """A lane for an added column. Numbers keep five digits whatever their scale."""
    if values.type == pa.bool_():
        return {"name": name, "kind": "flag", "values": values.to_pylist()}
    if not is_number(values.type):
        categories = values.drop_null().unique().sort()
        indices = pc.index_in(values, categories).to_pylist()
        return {"name": name, "kind": "text", "values": indices, "categories": categories.to_pylist()}
    numbers = [None if each is None or math.isinf(each) else float(f"{each:.5g}") for each in values.to_pylist()]
    return {"name": name, "kind": "number", "values": numbers}


def _eye_direction_deg(frames: Frames, axis: str) -> np.ndarray:
    """Gaze from the first cue that a frame has, each less its median offset from the target."""
    target, cues = frames[f"target_{axis}_deg"], []
    for cue in ("reflection", "mesh", "corner"):
        gaze = frames[f"{cue}_gaze_{axis}_deg"]
        cues.append(gaze - np.nanmedian(gaze - target) if np.isfinite(gaze - target).any() else gaze)
    return np.where(frames["blink"], np.nan, np.select(list(np.isfinite(cues)), cues, np.nan))


def _eye_marks(frames: Frames, side: str) -> dict[str, np.ndarray]:
    """What is drawn on an eye crop. The reflection is in iris radii from the iris's centre, as the crop is framed."""
    radius = frames[f"{side}_iris_radius"]
    marks = {"iris_radius": radius, "openness": frames[f"{side}_openness"]}
    for axis in "xy":
        marks[f"reflection_{axis}"] = (frames[f"{side}_reflection_{axis}"] - frames[f"{side}_iris_{axis}"]) / radius
    marks |= {f"reflection_{size}": frames[f"{side}_reflection_{size}"] / radius for size in ("width", "height")}
    return {f"{side}_{name}": values for name, values in marks.items()}


def _json_numbers(values: np.ndarray) -> list[float | None]:
    return np.where(np.isfinite(values), values.round(3), None).tolist()  # type: ignore[call-overload]
