"""A table's frames drawn as one image: both eyes with their marks, the target's position and a caption."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from PIL import Image, ImageDraw, ImageFont

from gazehatch.curator.curation.added_columns import is_number
from gazehatch.curator.curation.flags import frame_columns
from gazehatch.curator.curation.frame_filters import known_column
from gazehatch.curator.curation.losses import NO_IRIS, loss_reasons
from gazehatch.curator.curation.player_images import EYES_AS_SEEN
from gazehatch.curator.query.catalogue import SESSION_COLUMNS
from gazehatch.schemas.columns.column import SIDES, names
from gazehatch.schemas.columns.identity import CALIBRATION_POINT

MAX_FRAMES = 1000
MAX_CAPTIONS = 3
EYE_PX, SCREEN_PX, LINE_PX, GAP_PX = (150, 75), 75, 14, 6
CROP_WIDTH_IN_IRIS_RADII = 5.6
PAPER, BLANK, INK, SOFT, WARNING = "#14171c", "#20242c", "#e8ebf0", "#9ba4b4", "#f0b35a"
IRIS, REFLECTION, TARGET = "#3ddc97", "#ffd23f", "#ff5c8a"
MARKED = (
    *(f"{side}_iris_{part}" for side in SIDES for part in ("x", "y", "radius")),
    *(f"{side}_reflection_{part}" for side in SIDES for part in ("x", "y", "width", "height")),
    *("target_x_px", "target_y_px", "area_width_px", "area_height_px"),
)
"""What the overlays are drawn from."""

Row = Mapping[str, Any]


def default_captions(schema: pa.Schema) -> list[str]:
    """The single numbers that a user added."""
    return [field.name for field in _added(schema) if is_number(field.type)][:MAX_CAPTIONS]


def _added(schema: pa.Schema) -> list[pa.Field]:
    ours = {*names(frame_columns()), *names(SESSION_COLUMNS), CALIBRATION_POINT.name}
    return [field for field in schema if field.name not in ours]


def draw_sheet(table: pa.Table, captions: Sequence[str], per_row: int, overlays: bool) -> Image.Image:
    """A mark or a caption whose columns the table lacks is left out."""
    captions = [
        known_column(name, table.column_names, "Add it to the rows, or give `workspace=`.") for name in captions
    ]
    per_row = max(min(per_row, len(table)), 1)
    width, height = 2 * EYE_PX[0] + SCREEN_PX + 2 * GAP_PX, EYE_PX[1] + LINE_PX * (2 + len(captions)) + GAP_PX
    size = per_row * width + GAP_PX, max(math.ceil(len(table) / per_row), 1) * height + GAP_PX
    sheet, font = Image.new("RGB", size, PAPER), ImageFont.load_default(LINE_PX - 3)
    flags = [
        *loss_reasons(),
        *(each.name for each in _added(table.schema) if each.type == pa.bool_() and each.name not in captions),
    ]
    if not len(table):
        ImageDraw.Draw(sheet).text((GAP_PX, GAP_PX), "No frames", SOFT, font)
    for index, row in enumerate(table.to_pylist()):
        tile = Image.new("RGB", (width - GAP_PX, height - GAP_PX), PAPER)
        for position, name in enumerate(EYES_AS_SEEN):
            tile.paste(_eye(row, name.removesuffix("_eye"), overlays), (position * EYE_PX[0], 0))
        pen = ImageDraw.Draw(tile)
        if overlays:
            _draw_target(pen, row, 2 * EYE_PX[0] + GAP_PX)
        lines = [
            (" / ".join(str(row[name]) for name in ("frame_id", "participant") if row.get(name)), SOFT),
            *((f"{name} {_as_text(row[name])}", INK) for name in captions),
            (", ".join(_raised(row, flags)), WARNING),
        ]
        for number, (text, colour) in enumerate(lines):
            pen.text((0, EYE_PX[1] + 1 + number * LINE_PX), " ".join(text.split())[:100], colour, font)
        sheet.paste(tile, (GAP_PX + index % per_row * width, GAP_PX + index // per_row * height))
    return sheet


def _raised(row: Row, flags: Sequence[str]) -> list[str]:
    """A held session has `session_failed` too, and a frame without an iris may have no flag at all."""
    raised = [name for name in flags if row.get(name) and not (name == "session_failed" and row.get("session_held"))]
    lacks_iris = any(row.get(f"{side}_iris_x", 0) is None for side in SIDES)
    return [*raised, NO_IRIS] if lacks_iris else raised


def _as_text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else "-" if value is None else str(value)


def _number(row: Row, name: str) -> float:
    return math.nan if row.get(name) is None else row[name]


def _eye(row: Row, side: str, overlays: bool) -> Image.Image:
    """A crop is centred on the iris. A release holds each image as `bytes` and `path`."""
    encoded = row.get(f"{side}_eye")
    encoded = encoded["bytes"] if isinstance(encoded, dict) else encoded
    if not encoded:
        return Image.new("RGB", EYE_PX, BLANK)
    eye = Image.open(io.BytesIO(encoded))
    eye.draft("RGB", EYE_PX)
    image = eye.convert("RGB").resize(EYE_PX, Image.Resampling.BILINEAR)
    if overlays and (iris_radius := _number(row, f"{side}_iris_radius")) > 0:
        pen, radius = ImageDraw.Draw(image), EYE_PX[0] / CROP_WIDTH_IN_IRIS_RADII
        centre, scale = (EYE_PX[0] / 2, EYE_PX[1] / 2), radius / iris_radius
        pen.circle(centre, radius, outline=IRIS)
        x, y = (
            middle + scale * (_number(row, f"{side}_reflection_{axis}") - _number(row, f"{side}_iris_{axis}"))
            for middle, axis in zip(centre, "xy", strict=True)
        )
        across, down = (scale * _number(row, f"{side}_reflection_{size}") / 2 for size in ("width", "height"))
        if math.isfinite(x + y + across + down):
            pen.rectangle((x - across, y - down, x + across, y + down), outline=REFLECTION)
    return image


def _draw_target(pen: ImageDraw.ImageDraw, row: Row, left: int) -> None:
    """On the drawing area as the participant saw it."""
    width, height, x, y = (_number(row, name) for name in MARKED[-2:] + MARKED[-4:-2])
    if math.isfinite(width + height):
        scale = (SCREEN_PX - 1) / max(width, height)
        pen.rectangle((left, 0, left + scale * width, scale * height), BLANK, SOFT)
        if math.isfinite(x + y):
            pen.circle((left + scale * x, scale * y), 3, TARGET)
