"""Spoils drawn eyes as cameras do: blur, few pixels, noise, sharpening and compression."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from training.canvas import PATCH_SIZE, Canvas

BLOCK = 8
TO_LUMA_CHROMA = ((0.299, 0.587, 0.114), (-0.169, -0.331, 0.5), (0.5, -0.419, -0.081))


def photograph(c: Canvas, picture: Tensor) -> Tensor:
    """8-bit patches. A batch shares one resolution, at which an iris is 6 to 27 px wide."""
    share = min(1, math.exp(-1.5 + 1.8 * torch.rand(()).item()))
    size = [round(side * share) for side in c.size]
    picture = _blur(c, picture, c.log_uniform(0.25, 1.1) / share, c.chance(0.15) * c.uniform(0, 3))
    picture = functional.interpolate(picture, size, mode="bilinear", antialias=True)
    grain = torch.randn_like(picture[:, :1]) + c.uniform() * torch.randn_like(picture)
    picture = picture + grain * c.log_uniform(0.002, 0.035) * (picture.mean((1, 2, 3), keepdim=True) + 0.1).sqrt()
    smooth = _blur(c, picture, c.uniform(0.6, 1.6), torch.zeros(()))
    picture = picture + c.chance(0.6) * c.uniform(-0.8, 1.3) * (picture - smooth)
    picture = _compress(c, picture.clamp(0, 1))
    picture = functional.interpolate(picture, PATCH_SIZE[::-1], mode="bilinear", antialias=True)
    return (255 * picture).round().clamp(0, 255).byte()


def _blur(c: Canvas, picture: Tensor, sigma_px: Tensor, smear_px: Tensor) -> Tensor:
    """A Gaussian, drawn out along one axis by movement."""
    sideways, taps = c.chance(0.5), torch.arange(-7, 8)
    down, across = (
        (-0.5 * taps**2 / (sigma_px**2 + (smear * smear_px) ** 2)).softmax(-1) for smear in (sideways, 1 - sideways)
    )
    # Each image has its own kernel, so images take the place of channels.
    planes = functional.pad(picture.transpose(0, 1), (7, 7, 7, 7), mode="replicate")
    planes = functional.conv2d(functional.conv2d(planes, across, groups=c.count), down.mT, groups=c.count)
    return planes.transpose(0, 1)


def _compress(c: Canvas, picture: Tensor) -> Tensor:
    """Coarse colour, and rounded cosine coefficients in blocks, as in JPEG and video."""
    height, width = picture.shape[2:]
    mix = torch.tensor(TO_LUMA_CHROMA)
    planes = torch.einsum("ij,njyx->niyx", mix, picture)
    planes[:, 1:] = _blur(c, planes[:, 1:], c.uniform(0.5, 2.2), torch.zeros(())) * c.uniform(0.4, 1.5) * c.chance(0.95)
    left, top = torch.randint(BLOCK, (2,)).tolist()
    planes = functional.pad(planes, (left, -(width + left) % BLOCK, top, -(height + top) % BLOCK), mode="replicate")
    order = torch.arange(BLOCK)
    cosines = functional.normalize(torch.cos((order + 0.5) * order[:, None] * math.pi / BLOCK))
    blocks = cosines @ planes.unfold(2, BLOCK, BLOCK).unfold(3, BLOCK, BLOCK) @ cosines.T
    quantum = c.log_uniform(0.002, 0.045)[..., None, None] * (1 + 0.25 * (order + order[:, None]))
    planes = (cosines.T @ ((blocks / quantum).round() * quantum) @ cosines).transpose(3, 4).reshape(planes.shape)
    return torch.einsum("ij,njyx->niyx", mix.inverse(), planes[..., top : top + height, left : left + width])
