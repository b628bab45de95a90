"""Ordering a tracing pair's strokes, and making more pairs of one by turning and stretching it."""

import torch
from torch import Generator, Tensor
from torch.nn import functional as F

from sketchflow.noise import gaussian, uniform
from sketchflow.sketch.render import FILL
from sketchflow.tracing.rasteriser import sample_curves
from stroke_losses import joined

STRETCH = 0.13
UPRIGHT_SHARE = 0.5  # features say which way is up, and real pictures are upright


def _outline(curves: Tensor) -> tuple[Tensor, Tensor]:
    """Each stroke's position, and how many are in the first run of joined strokes."""
    index = torch.arange(curves.shape[1], device=curves.device)
    return index, 1 + joined(curves).cumprod(dim=1).sum(dim=1, keepdim=True)


def mirrored(curves: Tensor) -> Tensor:
    """Left for right, with the outline still running the same way round."""
    index, run = _outline(curves)
    order = torch.where(index < run, run - 1 - index, index)[..., None, None]
    return curves.take_along_dim(order, dim=1).flip(2) * curves.new_tensor([-1, 1])


def in_reading_order(curves: Tensor) -> Tensor:
    """The outline from its highest point, then the others from the top down and left to right."""
    index, run = _outline(curves)
    is_backward = (index >= run) & ((curves[:, :, 3] - curves[:, :, 0]).sum(dim=-1) < 0)
    curves = torch.where(is_backward[..., None, None], curves.flip(2), curves)
    top = curves[:, :, 0, 1].masked_fill(index >= run, torch.inf).argmin(dim=1, keepdim=True)
    rank = torch.where(index < run, (index - top) % run, 1000 + curves[..., 1].mean(dim=2))
    return curves.take_along_dim(rank.argsort(dim=1)[..., None, None], dim=1)


def random_turns(count: int, rng: Generator) -> Tensor:
    """(count, 2, 2): quarter turns, each with a slight stretch and tilt."""
    quarters = (4 * uniform(rng, count)).floor() * (uniform(rng, count) > UPRIGHT_SHARE)
    cos, sin = (quarters * torch.pi / 2).cos(), (quarters * torch.pi / 2).sin()
    turns = torch.stack([cos, -sin, sin, cos], dim=1).view(count, 2, 2)
    return turns @ torch.linalg.matrix_exp(STRETCH * gaussian(rng, count, 2, 2))


def transformed(
    matrices: Tensor, curves: Tensor, features: Tensor, maps: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Each pair times its matrix, and fitted to the frame again."""
    low, high = sample_curves(curves @ matrices[:, None], 8).flatten(1, 2).aminmax(dim=1)
    scale, centre = 2 / (high - low).amax(dim=1)[:, None, None], (low + high)[:, None] / 2
    back = torch.linalg.inv(matrices)
    sources = torch.cat([back / scale, FILL * centre @ back], dim=1).mT

    def moved(image: Tensor, mode: str, padding: str) -> Tensor:
        grid = F.affine_grid(sources, list(image.shape), align_corners=False)
        return F.grid_sample(image, grid, mode, padding, align_corners=False)

    return (
        (curves @ matrices[:, None] - centre[:, None]) * scale[:, None],
        moved(features.permute(0, 3, 1, 2), "nearest", "border").permute(0, 2, 3, 1),
        moved(maps, "bicubic", "zeros").clamp(min=0),
    )
