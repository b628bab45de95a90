"""A differentiable rasteriser: each pixel's ink follows its distance to the nearest segment."""

import numpy as np
import torch
from torch import Tensor

from ..sketch.curves import bernstein
from ..sketch.render import FILL, LINE_WIDTH


def sample_curves(controls: Tensor, count: int) -> Tensor:
    """(..., 4, 2) control points -> (..., count, 2) points along each curve."""
    weights = controls.new_tensor(bernstein(np.linspace(0, 1, count)))
    # Not a matrix product, which autocast would round to bfloat16.
    return (weights[..., None] * controls[..., None, :, :]).sum(dim=-2)


def rasterise(controls: Tensor, size: int, width: float = LINE_WIDTH, segments: int = 24) -> Tensor:
    """(batch, strokes, 4, 2) in the [-1, 1] frame -> (batch, size, size) ink from 0 to 1."""
    points = (sample_curves(controls, segments + 1) * FILL + 1) * (size / 2)
    start, end = points[:, :, :-1].flatten(1, 2), points[:, :, 1:].flatten(1, 2)
    reach = width * size / 2 + 0.5
    # Only a small window around each segment is measured, never the whole canvas.
    window = min(size, int((end - start).detach().abs().max() + 2 * reach) + 2)
    corner = (start.minimum(end).detach() - reach).floor().clamp(0, size - window)
    steps = torch.arange(window, device=controls.device)
    x, y = corner[..., 0, None, None] + steps, corner[..., 1, None, None] + steps[:, None]

    dx, dy = (end - start)[..., None, None].unbind(dim=2)
    from_x, from_y = x - start[..., 0, None, None], y - start[..., 1, None, None]
    along = ((from_x * dx + from_y * dy) / (dx * dx + dy * dy + 1e-9)).clamp(0, 1)
    distance = ((from_x - along * dx).square() + (from_y - along * dy).square() + 1e-9).sqrt()
    ink, pixel = (reach - distance).clamp(0, 1).flatten(1), (y * size + x).long().flatten(1)
    canvas = ink.new_zeros(len(controls), size * size)
    return canvas.scatter_reduce(1, pixel, ink, "amax").view(-1, size, size)
