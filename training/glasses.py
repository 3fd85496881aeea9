"""What comes between an eye and the camera: hair, the frames of glasses, and what their lenses mirror."""

import torch
from torch import Tensor

from training.canvas import Canvas, ridge, step


def draw_hair(c: Canvas, picture: Tensor) -> Tensor:
    strands = step(c.streaks((c.x + c.normal(0, 0.5) * c.y) * c.uniform(0.4, 1.5)) - c.uniform(-0.5, 1), 1)
    fringe = strands * step(c.uniform(-14, 0) - c.y, 6) * c.chance(0.1)
    # Beside a turned head there is hair, or the room.
    beside = step(c.x - c.uniform(15, 22) - c.normal(0, 0.2) * c.y, c.uniform(0.5, 4)) * c.chance(0.2)
    return torch.lerp(picture * (1 - c.uniform(0.4, 0.9) * fringe), c.uniform() ** 2 * c.tint(0.1), beside)


def draw_glasses(c: Canvas, picture: Tensor) -> tuple[Tensor, Tensor]:
    """The picture with frames on half of the eyes, and the linear light that their lenses mirror."""
    worn = c.chance(0.5)
    outside = c.outside_box(c.normal(3, 2.5), c.normal(2, 3.5), c.uniform(19, 28), c.uniform(11, 20), 0.06)
    lens, thickness = step(-outside) * worn, c.log_uniform(0.5, 5)
    shadow = ridge(outside + c.uniform(1, 6), c.uniform(0.7, 3)) * c.uniform(0, 0.45) * c.chance(0.5)
    picture = picture * (1 - lens * (c.uniform(0, 0.35) * c.uniform() + shadow).clamp(max=0.8))
    frame = step(outside) * step(thickness - outside) * worn
    metal = c.uniform(0.2, 0.9) * (0.45 * c.noise(6, 9)).exp()
    paint = torch.lerp(c.uniform(0.02, 0.25).expand_as(metal), metal, c.chance(0.4)) * c.tint(0.12)
    picture = torch.lerp(picture, paint, frame * c.uniform(0.5, 2).clamp(max=1))
    picture = picture + worn * c.chance(0.4) * ridge(outside - 0.3, 0.6) * (c.noise(8, 12) - 0.3).relu() * c.uniform()

    mirrored = torch.zeros_like(picture)
    for share, spread_mm, half_mm, brightest in ((0.5, 6, (3, 15), 5), (0.4, 11, (1, 7), 2), (0.25, 9, (0.4, 2), 4)):
        x, y = c.normal(0, spread_mm), c.normal(-1, 0.7 * spread_mm)
        half_width = c.uniform(*half_mm)
        box = step(-c.outside_box(x, y, half_width, half_width * c.uniform(0.45, 1.2), 0.2), c.log_uniform(0.45, 4))
        content = (c.uniform() ** 2 * (0.6 * c.noise(7, 9) + 0.4 * c.noise(20, 10))).exp()
        coating = c.colour((1, 1, 1), (0.6, 0.9, 1.5)) * c.tint(0.25) ** c.uniform(0, 1.5)
        mirrored = mirrored + c.chance(share) * c.log_uniform(0.02, brightest) * box * content * coating
    return picture, mirrored * lens
