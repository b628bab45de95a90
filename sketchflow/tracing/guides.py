"""What tells strokes where they are wanted: the lines that none lies on, and the way round."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..sketch.render import FILL

LINE_POINTS = 448
PULLS = 2 * 2 * 3
LAPS = (11, 15, 19, 23)  # how many strokes an outline may take
WALK = len(LAPS) * 4 * 2


def _to_frame(pixels: Tensor, size: int) -> Tensor:
    return ((pixels + 0.5) * (2 / size) - 1) / FILL


def line_points(maps: Tensor) -> Tensor:
    """(batch, LINE_POINTS, 4): x and y of the inkiest pixels, and their ink as outline and not."""
    size = maps.shape[-1]
    ink, pixels = maps[:, 1].flatten(1).clamp(min=0).topk(LINE_POINTS, sorted=False)
    places = _to_frame(torch.stack([pixels % size, pixels // size], dim=-1), size)
    inside = -F.max_pool2d(-maps[:, :1], 3, stride=1, padding=1).flatten(1).gather(1, pixels)
    inner = ink * (inside > 1)
    return torch.cat([places, torch.stack([ink - inner, inner], dim=-1)], dim=-1)


def pulls(lines: Tensor, points: Tensor) -> Tensor:
    """What is left to each of (batch, strokes, n, 2) points: (batch, strokes, n * PULLS).

    Every line pixel pulls on the nearest point alone. For the outline and for the inner lines,
    this gives how much pulls and which way, and again with the farthest counting most.
    """
    places, ink = lines.split(2, dim=-1)
    flat = points.flatten(1, 2)
    with torch.no_grad(), torch.autocast(flat.device.type, enabled=False):
        # Squared distances, less each row's constant: half the time of cdist.
        expanded = torch.cat([-2 * flat, flat.square().sum(dim=-1, keepdim=True)], dim=-1)
        nearest = (F.pad(places, (0, 1), value=1) @ expanded.mT).min(dim=2, keepdim=True).indices
    ways = places - flat.take_along_dim(nearest, dim=1)
    weights = torch.cat([ink / 8, 20 * ink * ways.square().sum(dim=-1, keepdim=True)], dim=-1)
    terms = (weights[..., None] * F.pad(ways, (1, 0), value=1)[:, :, None]).flatten(2)
    sums = flat.new_zeros(*flat.shape[:2], PULLS).scatter_add(1, nearest.expand_as(terms), terms)
    amounts, moments = sums.unflatten(-1, (-1, 3)).split([1, 2], dim=-1)
    felt = torch.cat([amounts.log1p(), (12 * moments / (amounts + 0.2)).asinh()], dim=-1)
    return felt.view(*points.shape[:2], -1)


def outline_walk(masks: Tensor, strokes: int) -> Tensor:
    """(batch, strokes, WALK): four points of each stroke, were the outline shared out evenly.

    The walk starts at the top. Strokes that come after its end get zeros.
    """
    stops = np.arange(strokes)[:, None] + np.linspace(0, 1, 4)
    shares = np.concatenate([stops / lap for lap in LAPS], axis=1)
    walks = torch.zeros(len(masks), *shares.shape, 2)
    for walk, mask in zip(walks, (masks > 0.7).byte().cpu().numpy(), strict=True):
        if contours := cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            rim = max(contours, key=len)[:, 0]
            pixels = torch.from_numpy(rim[(shares * len(rim)).astype(int) % len(rim)])
            walk[:] = _to_frame(pixels, len(mask)) * torch.from_numpy(shares <= 1)[..., None]
    return walks.flatten(2).to(masks)
