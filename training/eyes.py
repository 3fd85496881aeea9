"""Draws eyes of every shape and colour, over wider ranges than people have so that real ones fall within them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from training.canvas import Canvas, ridge, step


@dataclass(frozen=True)
class Anatomy:
    """Millimetres on the canvas. Lids are the height of their edge in each column."""

    iris_x: Tensor
    iris_y: Tensor
    radius: Tensor
    flattening: Tensor
    along: Tensor
    """From -1 at the inner corner to 1 at the outer."""
    upper: Tensor
    lower: Tensor
    raised: Tensor
    """Where the upper lid is between blinks."""
    lowered: Tensor
    """From 0 for a wide eye to 1 for a shut one."""
    openness: Tensor
    gap: Tensor
    """Between the lids, at the iris."""


def draw_anatomy(c: Canvas) -> Anatomy:
    half_width, radius, slant = c.uniform(11, 14.8), c.uniform(5.1, 6.5), c.normal(0.02, 0.05)
    bow, downward = c.normal(0, 1.2), c.normal(0, 1.3)  # The camera's height bends both lids, and so does gaze.
    iris_x, iris_y = (c.normal(0, 2.8) - 0.3).clamp(-7, 7), -1.3 + bow + downward
    bottom = iris_y + radius * c.uniform(0.45, 1.15) - 0.55 * downward
    top = iris_y - radius * c.uniform(0.15, 1.2) + 0.2 * downward
    narrowing = c.chance(0.2) * c.uniform(0.3, 0.65)
    top, bottom = torch.lerp(top, iris_y, narrowing), torch.lerp(bottom, iris_y, narrowing)
    closure = c.chance(0.45) * c.uniform(0, 1.6).clamp(max=1)
    shapes = [(c.normal(skew, 0.14), c.uniform(0.7, 1.25)) for skew in (-0.05, 0.1)]

    def lids(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        along = (x / half_width).clamp(-1, 1)
        arches = [(1 - (along - skew * (1 - along**2)) ** 2).relu() ** power for skew, power in shapes]
        lower = bottom * arches[1] - slant * x
        raised = torch.minimum(top * arches[0] - slant * x, lower)
        return torch.lerp(raised, lower, closure), lower, raised

    flattening = 1 - c.uniform(0, 0.14) * c.uniform()
    upper, lower, _ = lids(iris_x)
    height = radius * flattening
    openness = (torch.minimum(lower, iris_y + height) - torch.maximum(upper, iris_y - height)).relu() / (2 * height)
    lowered = (1 - (lower - upper) / 10).clamp(0, 1)
    return Anatomy(iris_x, iris_y, radius, flattening, c.x / half_width, *lids(c.x), lowered, openness, lower - upper)


def draw_eye(c: Canvas, eye: Anatomy) -> tuple[Tensor, Tensor, Tensor]:
    """The picture, in grey levels from 0 to about 1, the iris's whole disc, and the opening between the lids."""
    tone = c.colour((0.9, 0.76, 0.68), (0.8, 0.56, 0.42)) * c.uniform(0.3, 1.05) * c.tint(0.04)
    below, above = c.y - eye.upper, eye.lower - c.y
    opening = (step(below) + step(above) - 1).relu()
    white = torch.lerp(tone.mean(1, keepdim=True) * 0.75, c.uniform(0.7, 1), c.uniform() ** 1.3)
    white = white * torch.lerp(c.tint(0.03), tone / tone.mean(1, keepdim=True), c.uniform(0, 0.9))
    ball, disc = _eyeball(c, eye, white, tone)
    ball = ball * (1 - c.uniform(0.1, 0.75) * (-below.relu() / c.uniform(0.6, 3.5)).exp())
    ball = (ball**2 + _corneal_reflections(c, eye, disc) * step(below - c.uniform(0, 2), 1)).sqrt()
    picture = torch.lerp(_skin(c, eye, tone), ball, opening)
    picture = _lashes(c, eye, picture, tone)
    light = c.uniform(0, 0.22) * c.noise(2, 3) + c.uniform(0, 0.12) * c.noise(4, 6) + 0.025 * c.noise(3, 4, 3)
    socket = c.blob(c.normal(-2, 5), c.normal(-3, 2.5), c.uniform(10, 24), c.uniform(6, 14))
    nose = step(-c.x - c.uniform(13, 23) + c.normal(0.1, 0.25) * c.y, c.uniform(2, 9))
    # Light from above leaves the whole opening in the brow's shadow.
    shadow = c.blob(c.normal(0, 3), eye.iris_y + c.normal(0, 2), c.uniform(9, 17), c.uniform(2.5, 7)) * c.chance(0.3)
    shade = (1 - 0.7 * c.uniform() ** 1.5 * socket) * (1 - c.uniform(0, 0.6) * shadow)
    return picture * (light + c.normal(0.15, 0.3) * nose).exp() * shade, disc, opening


def _eyeball(c: Canvas, eye: Anatomy, white: Tensor, tone: Tensor) -> tuple[Tensor, Tensor]:
    corners = eye.along.abs().clamp(max=1) ** 2
    sclera = white * (1 - c.uniform(0, 0.6) * corners) * (c.normal(0, 0.22) * eye.along + 0.04 * c.noise(9, 14)).exp()
    caruncle = step(-eye.along - c.uniform(0.62, 0.95), 0.15) + c.uniform() * step(eye.along - 0.85, 0.3)
    sclera = torch.lerp(sclera, tone * c.colour((1, 0.75, 0.75), (0.6, 0.45, 0.45)), caruncle)

    x = (c.x - eye.iris_x) / (1 - (eye.iris_x / 12) ** 2 * c.uniform(0.1, 0.5))
    y = (c.y - eye.iris_y) / eye.flattening
    out = torch.hypot(x, y) / eye.radius
    brown = c.colour((1, 0.95, 0.95), (1.45, 0.9, 0.5)) * c.log_uniform(0.06, 0.45)
    pale = c.colour((0.8, 1, 1.2), (1.05, 1.05, 0.8)) * c.uniform(0.3, 0.92)
    iris = torch.lerp(brown, pale, c.chance(0.42)) * white.mean(1, keepdim=True) * c.tint(0.05)
    fibres = c.uniform(0, 0.16) * c.streaks(torch.atan2(y, x) * 7)
    iris = iris * (fibres + (c.normal(0, 0.14) * x + c.uniform(0, 0.2) * y) / 6).exp()
    iris = iris * torch.lerp(torch.ones(()), c.tint(0.15) * c.uniform(0.6, 1.15), ridge(out, 0.6))
    iris = iris * (1 - c.uniform(-0.15, 0.65).relu() * ridge(out - 0.97, c.uniform(0.08, 0.25)))
    pupil = step(c.uniform(1, 3.3) - torch.hypot(x - c.normal(0, 0.18), y - c.normal(0, 0.18)))
    iris = torch.lerp(iris, torch.minimum(iris, c.uniform(0.02, 0.14)), pupil)
    disc = step((1 - out) * eye.radius, c.uniform(0.45, 1.3))
    return torch.lerp(sclera, iris, disc), disc


def _corneal_reflections(c: Canvas, eye: Anatomy, disc: Tensor) -> Tensor:
    """Lamps, windows and screens in linear light. They end with the cornea, which tells them from glare."""
    light = c.chance(0.3) * c.uniform(0, 0.04) * c.noise(9, 14).relu()
    for largest_mm, brightest in ((0.9, 3), (1.4, 1.5), (2.4, 0.5)):
        x, y = eye.iris_x * 0.85 + c.normal(0, 1.9), eye.iris_y + c.normal(-0.3, 1.6)
        shape = c.outside_box(x, y, c.uniform(0.2, largest_mm), c.uniform(0.2, largest_mm), 0.3)
        light = light + c.chance(0.5) * c.log_uniform(0.03, brightest) * c.tint(0.15) * step(-shape)
    return light * disc + c.chance(0.3) * c.uniform() * (c.noise(24, 36) - 1.7).relu()


def _skin(c: Canvas, eye: Anatomy, tone: Tensor) -> Tensor:
    within = step(1.15 - eye.along.abs(), 0.5)
    texture = c.uniform(0, 0.07) * c.noise(9, 14) + c.uniform(0, 0.06) * c.noise(28, 30)
    skin = tone * texture.exp()
    arch = torch.lerp(eye.raised, -c.uniform(3, 7) * (1 - eye.along**2), c.uniform())
    crease = torch.minimum(arch - c.uniform(0.5, 5), eye.upper - 0.8)
    lid = step(c.y - crease, 1.5) * step(eye.upper - c.y) * within
    skin = skin * torch.lerp(torch.ones(()), c.tint(0.06) * c.normal(-0.03, 0.22).exp(), lid)
    bulge = c.blob(c.normal(0, 3), eye.iris_y - c.uniform(0, 6), c.uniform(3, 9), c.uniform(1.5, 4))
    skin = skin * (1 + c.normal(0.12, 0.22).clamp(-0.3, 0.8) * bulge)
    folds = (crease, 0.7), (crease - c.uniform(1, 4), 0.3), (eye.lower + c.uniform(2, 5), 0.3)
    for height, depth in (*folds, (eye.lower + c.uniform(4, 10) + c.normal(0, 0.2) * c.x, 0.3)):
        skin = skin * (1 - c.uniform(-0.25 * depth, depth) * ridge(c.y - height, c.log_uniform(0.3, 1.8)) * within)
    around = ridge((eye.upper - c.y).relu() + (c.y - eye.lower).relu() * c.uniform(0.7, 3), c.uniform(1, 5)) * within
    skin = skin * (1 - around * c.uniform(0, 0.6) * c.uniform() * c.colour((1, 1, 1), (0.5, 1, 1)))
    brow = c.y + c.uniform(9, 21) - c.uniform(0, 0.014) * (c.x - c.normal(3, 4)) ** 2
    hairs = (0.8 + 0.25 * c.streaks(1.3 * (c.x + 1.5 * c.y))).clamp(0, 1)
    return skin * (1 - c.uniform(0.1, 0.95) * hairs * step(-brow, c.uniform(1, 4)))


def _lashes(c: Canvas, eye: Anatomy, picture: Tensor, tone: Tensor) -> Tensor:
    within = step(c.uniform(0.9, 1.2) - eye.along, 0.2) * step(eye.along + c.uniform(0.75, 1.05), 0.3)
    above, below = eye.upper - c.y, c.y - eye.lower
    rim = c.uniform(0.3, 1.3)
    wet = tone * c.colour((1.25, 1.15, 1.15), (0.95, 0.72, 0.72))
    picture = torch.lerp(picture, wet, c.uniform() * step(below) * step(rim - below) * within)
    picture = picture * (1 - c.uniform(0, 0.45) * ridge(below - rim, c.uniform(0.3, 0.9)) * within)
    hair = tone * c.log_uniform(0.06, 0.6)
    line = step(above + 0.25) * step(c.log_uniform(0.4, 2.4) - above, c.uniform(0.45, 1.5))
    picture = torch.lerp(picture, hair, c.uniform(0.5, 1) * line * within)
    # Where the lids meet, both rows of lashes and their shadow make one broad band.
    band = ridge(above + c.uniform(-0.5, 1.5), c.uniform(0.6, 2.6)) * (0.8 + 0.2 * c.noise(4, 9)).clamp(0, 1)
    picture = torch.lerp(picture, hair, band * within * eye.lowered**3 * c.uniform(0, 1.4).clamp(max=1))
    # Upper lashes point up from a wide eye, and hang over the opening as the lid sinks.
    hanging = (eye.lowered - c.uniform(0.1, 0.8)).relu() * c.uniform(1, 9)
    rising = c.uniform(0.3, 5) * (1.1 - eye.lowered)
    for distance, length, density in ((above, rising, 1), (-above, hanging, 1), (below - rim, c.uniform(0, 3), 0.5)):
        fan = (c.x - distance * (c.uniform(0.2, 1) * eye.along + c.normal(0.2, 0.25))) * c.uniform(1, 2.2)
        strokes = step(c.streaks(fan) + c.uniform(-0.3, 1.1) - 1.5 * distance / (length + 0.01), 1.2)
        cover = strokes * step(distance) * step(length - distance, 1) * (0.75 + 0.25 * eye.along.clamp(-1, 1))
        picture = torch.lerp(picture, hair, cover * within * density * c.uniform(0.3, 1))
    return picture
