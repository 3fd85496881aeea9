"""The card's plots. None of them shows a person."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Ellipse, Rectangle
from matplotlib.ticker import MaxNLocator

from gazehatch.curator.geometry.normalization import normalization_rotation, normalized_gaze, normalized_head_pose
from gazehatch.curator.geometry.rotations import rotation_matrices
from gazehatch.curator.release.flattening import flattened_vectors
from gazehatch.schemas.release import Member

BLUE, ORANGE, GREY = "#2563a8", "#c2560c", "#555555"
COVERAGE_BINS = 20


@cache
def coordinates() -> bytes:
    figure = Figure(figsize=(9, 4.2))
    screen, camera = (figure.add_axes(box) for box in ((0.02, 0.02, 0.4, 0.88), (0.46, 0.02, 0.52, 0.88)))
    for axes, title, width in ((screen, "The screen, as the person sees it", 10), (camera, "The camera's frame", 13)):
        axes.set(xlim=(0, width), ylim=(10, 0), title=title, aspect="equal")
        axes.set_axis_off()

    screen.add_patch(Rectangle((2.6, 1.4), 4.6, 8.4, fill=False, edgecolor=GREY, linewidth=2))
    screen.add_patch(Rectangle((2.8, 3.0), 4.2, 6.3, facecolor="#e8eef6"))
    screen.add_patch(Circle((4.9, 1.9), 0.14, color="black"))
    screen.text(4.6, 1.95, "camera", ha="right", va="center", color=GREY)
    screen.text(4.9, 8.9, "drawing area", ha="center", color=GREY)
    _axes_arrows(screen, (4.9, 1.9), (2.9, -1.5), ("target_x_cm", "target_y_cm"), ORANGE)
    _axes_arrows(screen, (2.8, 3.0), (1.7, 2.4), ("target_x_px", "target_y_px"), BLUE)

    camera.add_patch(Rectangle((0.5, 1.4), 12, 8.4, fill=False, edgecolor=GREY, linewidth=2))
    _axes_arrows(camera, (0.5, 1.4), (2.2, 1.6), ("x", "y"), BLUE)
    for x, side in ((3.8, "right"), (9.2, "left")):
        camera.add_patch(Ellipse((x, 5.2), 4.2, 2.3, fill=False, edgecolor=GREY))
        camera.add_patch(Circle((x, 5.2), 1.1, color="#3c4a5a"))
        camera.add_patch(Rectangle((x + 0.25, 5.25), 0.4, 0.7, color="white"))
        camera.annotate(
            "", (x + 0.5, 5.7), (x - 0.05, 5.15), arrowprops={"arrowstyle": "->", "color": "orange", "lw": 2}
        )
        camera.text(x, 7.1, f"{side}_eye", ha="center")
    camera.text(
        6.5,
        8.8,
        "reflection_vector: iris centre to reflection centre,\nover the reflection's size",
        ha="center",
        va="center",
        color=ORANGE,
    )
    return _png(figure)


def coverage(sample: pd.DataFrame) -> bytes:
    figure = Figure(figsize=(9, 3.8))
    figure.subplots_adjust(left=0.07, right=0.96, bottom=0.14, top=0.91, wspace=0.3)
    relative, physical = figure.subplots(1, 2)
    shares = (sample["target_x_px"] / sample["area_width_px"], sample["target_y_px"] / sample["area_height_px"])
    _density(relative, *shares, [(0, 1), (0, 1)])
    relative.set(
        title="Targets in the drawing area", xlabel="share of its width", ylabel="share of its height", ylim=(1, 0)
    )
    _density(physical, sample["target_x_cm"], sample["target_y_cm"], None)
    physical.set(title="Targets from the camera", xlabel="target_x_cm", ylabel="target_y_cm")
    return _png(figure)


def angles(sample: pd.DataFrame) -> bytes:
    figure = Figure(figsize=(9, 3.8))
    figure.subplots_adjust(left=0.07, right=0.96, bottom=0.14, top=0.91, wspace=0.3)
    target_mm, rodrigues, centre_mm = (
        flattened_vectors(sample, name) for name in ("target_mm", "head_rotation", "head_translation_mm")
    )
    head = rotation_matrices(rodrigues)
    rotation = normalization_rotation(centre_mm, head)
    gaze, pose = normalized_gaze(rotation, centre_mm, target_mm), normalized_head_pose(rotation, head)
    for axes, (name, angles_rad) in zip(figure.subplots(1, 2), {"gaze": gaze, "head pose": pose}.items(), strict=True):
        angles_deg = pd.DataFrame(np.degrees(angles_rad), columns=["pitch", "yaw"])
        _density(axes, angles_deg["yaw"], angles_deg["pitch"], None)
        axes.set(title=f"Normalised {name}", xlabel="yaw, degrees", ylabel="pitch, degrees")
    return _png(figure)


def quality(sample: pd.DataFrame, members: Sequence[Member]) -> bytes:
    figure = Figure(figsize=(9, 2.6))
    figure.subplots_adjust(left=0.07, right=0.98, bottom=0.2, top=0.95, wspace=0.5)
    panels = (
        ("usable frames", "participants", [member.frames for member in members]),
        ("camera latency, ms", "sessions", [each.row["latency_ms"] for member in members for each in member.sessions]),
        ("iris width, px", "frames", 2 * sample["left_iris_radius"]),
        ("distance, cm", "frames", sample["distance_mm"] / 10),
    )
    for axes, (measure, counted, values) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        axes.stairs(*np.histogram(pd.Series(values, dtype=float).dropna(), 15), fill=True, color=BLUE)
        axes.set(xlabel=measure, ylabel=counted)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    return _png(figure)


def _density(axes: Axes, x: pd.Series, y: pd.Series, limits: list[tuple[float, float]] | None) -> None:
    known = x.notna() & y.notna()
    if known.any():
        *_, cells = axes.hist2d(x[known], y[known], bins=COVERAGE_BINS, range=limits, cmin=1, vmin=0, cmap="viridis")
        axes.figure.colorbar(cells, label="frames")
    else:
        axes.text(0.5, 0.5, "not known", ha="center", color=GREY, transform=axes.transAxes)


def _axes_arrows(
    axes: Axes, origin: tuple[float, float], lengths: tuple[float, float], names: tuple[str, str], colour: str
) -> None:
    tips = ((origin[0] + lengths[0], origin[1]), (origin[0], origin[1] + lengths[1]))
    for tip, name in zip(tips, names, strict=True):
        axes.annotate("", tip, origin, arrowprops={"arrowstyle": "->", "color": colour, "lw": 2, "shrinkA": 0})
        axes.text(tip[0] + 0.15, tip[1] + 0.5, name, color=colour)


def _png(figure: Figure) -> bytes:
    figure.savefig(encoded := BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return encoded.getvalue()
