"""Random changes to the decoder's examples."""

import torch
from torch import Generator, Tensor

from losses import normal, uniform
from presets import Recipe


def distort(points: Tensor, amount: float, rng: Generator) -> Tensor:
    """Stretch, shear and turn each drawing a little, and fit it to the frame again."""
    if not amount:
        return points
    matrices = torch.eye(2, device=points.device) + amount * normal(rng, len(points), 2, 2)
    # Not a matrix product, which autocast would round to bfloat16.
    xy = (points[..., :2, None] * matrices[:, None]).sum(dim=2)
    low, high = xy.aminmax(dim=1, keepdim=True)
    xy = (2 * xy - low - high) / (high - low).amax(dim=2, keepdim=True).clamp(min=1e-3)
    return torch.cat([xy, points[..., 2:]], dim=-1)


def give_beginnings(points: Tensor, share: float, rng: Generator) -> tuple[Tensor, Tensor]:
    """Makes `share` of the drawings completion tasks. Returns them, and which points are given."""
    batch, length, _ = points.shape
    positions = torch.arange(length, device=points.device)
    chosen = uniform(rng, batch, 1) < share
    cut = ((0.05 + 0.7 * uniform(rng, batch, 1)) * length).long()
    # People mostly hand over whole strokes.
    stroke_starts = (points[..., 2] < 0) & (positions > 0)
    gap, nearest = (positions - cut).abs().masked_fill(~stroke_starts, length).min(1, keepdim=True)
    cut = torch.where((gap < length) & (uniform(rng, batch, 1) < 0.8), nearest, cut)
    # Nor do they always fill the canvas.
    shrink = 0.45 * (chosen & (uniform(rng, batch, 1) < 0.5)) * uniform(rng, batch, 1)
    shift = shrink * (2 * uniform(rng, batch, 2) - 1)
    xy = points[..., :2] * (1 - shrink[..., None]) + shift[:, None]
    return torch.cat([xy, points[..., 2:]], dim=-1), (chosen & (positions < cut))[..., None]


def blur_condition(z: Tensor, label_mean: Tensor, recipe: Recipe, rng: Generator) -> Tensor:
    """An exact embedding names one drawing, which the decoder would learn by heart."""
    batch = len(z)
    blend = uniform(rng, batch, 1) * (uniform(rng, batch, 1) < recipe.label_blend)
    z = torch.lerp(z, label_mean, blend)
    z = z + recipe.condition_noise * uniform(rng, batch, 1) * normal(rng, *z.shape)
    return z * (uniform(rng, batch, 1) >= recipe.condition_dropout)
