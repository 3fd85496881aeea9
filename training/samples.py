"""Drawn and photographed eyes, with what is true of each."""

import torch
from torch import Tensor

from training.camera import photograph
from training.canvas import Canvas, step
from training.eyes import draw_anatomy, draw_eye
from training.glasses import draw_glasses, draw_hair

TRUTH = ("x_mm", "y_mm", "radius_mm", "openness", "gap_mm", "glare", "hidden")
VISIBLE_GLARE = 0.1
"""The rise in grey level, from 0 to 1, at which glare counts."""
HIDING_CONTRAST = 0.22
"""Glare hides what keeps less than this share of its contrast."""


def draw_samples(count: int) -> tuple[Tensor, Tensor]:
    """Patches, and a row of `TRUTH` for each. `glare` and `hidden` are shares of the iris."""
    c = Canvas(count)
    eye = draw_anatomy(c)
    picture, disc, opening = draw_eye(c, eye)
    picture = picture * (0.55 / picture.mean((1, 2, 3), keepdim=True)) ** c.uniform(0.4, 1)  # Automatic exposure
    picture, mirrored = draw_glasses(c, draw_hair(c, picture))
    exposure = c.log_uniform(0.7, 1.3) * torch.lerp(torch.ones(()), c.log_uniform(0.2, 1.5), c.chance(0.5))
    gain, flare = exposure * c.tint(0.07), c.chance(0.55) * c.uniform(0, 0.55) * exposure * c.tint(0.08)
    gamma, black = c.log_uniform(0.8, 1.35), c.chance(0.3) * c.uniform(0, 0.15) * exposure

    def develop(levels: Tensor, glare: Tensor | float) -> Tensor:
        linear = (levels * gain) ** 2 + flare**2 + glare * exposure**2
        return (linear.clamp(max=1) ** (gamma / 2) - black).relu()

    def contrast(glare: Tensor | float) -> Tensor:
        """Between a usual iris and sclera in this light."""
        white = picture.mean((1, 2, 3), keepdim=True)
        return (develop(white, glare) - develop(0.35 * white, glare)).mean(1, keepdim=True)

    def share_of_iris(mask: Tensor) -> Tensor:
        weights = disc * (opening + 0.05)
        return (mask * weights).sum((2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True)

    seen = develop(picture, mirrored)
    glare = step((seen - develop(picture, 0)).mean(1, keepdim=True) / exposure - VISIBLE_GLARE, 0.08)
    hidden = glare * step(HIDING_CONTRAST - contrast(mirrored) / (contrast(0) + 1e-4), 0.1)
    truth = *c.to_patch(eye.iris_x, eye.iris_y), eye.radius * c.scale, eye.openness, eye.gap
    return photograph(c, seen), torch.cat([*truth, share_of_iris(glare), share_of_iris(hidden)], 1).flatten(1)
