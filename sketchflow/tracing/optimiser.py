"""Moving strokes to agree with the picture's edges and with its pretrained features."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F
from tqdm import trange

from ..models.dino import early_features
from ..sketch.render import FILL
from .rasteriser import rasterise, sample_curves
from .subject import FEATURE_SIZE, SIZE, Subject, to_frame

STEPS = 20
POLISH_STEPS = 10
RATE = 0.01
FEATURE_DEPTH = 9
PEN_WIDTH = 2.5 / FEATURE_SIZE
LINE_POINTS = 1500
FAR = 0.06  # a line farther than this from any stroke has been left out, and stops pulling
JOINT = 1e-4


def _edge_loss(curves: Tensor, distances: Tensor, lines: Tensor, weights: Tensor) -> Tensor:
    """Strokes should lie on lines, and the important lines should be under strokes."""
    points = sample_curves(curves, 16).flatten(0, 1)
    astray = F.grid_sample(
        distances, points[None, None] * FILL, padding_mode="border", align_corners=False
    )
    nearest = torch.cdist(lines, points.detach()).argmin(dim=1)
    missed = (lines - points[nearest]).norm(dim=1).clamp(max=FAR)
    return astray.mean() + (weights * missed).sum()


def _feature_loss(curves: Tensor, target: Tensor) -> Tensor:
    paper = 1 - rasterise(curves[None], FEATURE_SIZE, PEN_WIDTH)[0, ..., None].expand(-1, -1, 3)
    return 1 - F.cosine_similarity(early_features(paper, FEATURE_DEPTH), target, dim=-1).mean()


@torch.enable_grad()
def optimise(
    start: np.ndarray, subject: Subject, steps: int = STEPS, progress: bool = False
) -> np.ndarray:
    device, line_map = subject.pixels.device, subject.line_map()
    on_line = line_map > min(0.1, line_map.max() / 2)
    distances = subject.pixels.new_tensor(ndimage.distance_transform_edt(~on_line) * 2 / SIZE)
    pixels = np.argwhere(on_line)
    pixels = pixels[:: -(-len(pixels) // LINE_POINTS)]
    lines = distances.new_tensor(to_frame(pixels[:, ::-1]))
    weights = F.normalize(lines.new_tensor(line_map[tuple(pixels.T)]), p=1, dim=0)
    target = early_features(subject.pixels, FEATURE_DEPTH)

    # Ends that meet are one variable, so that an outline stays closed.
    _, first, shared = np.unique(
        np.rint(start.reshape(-1, 2) / JOINT), axis=0, return_index=True, return_inverse=True
    )
    points = lines.new_tensor(start.reshape(-1, 2)[first]).requires_grad_()
    index = torch.from_numpy(shared).view(-1, 4).to(device)
    adam = torch.optim.Adam([points])
    for step in trange(steps, disable=not progress, desc="Tracing", leave=False):
        adam.param_groups[0]["lr"] = RATE * (1 - step / steps)
        loss = _edge_loss(points[index], distances[None, None], lines, weights)
        if not subject.is_line_drawing:
            loss = loss + _feature_loss(points[index], target)
        adam.zero_grad()
        loss.backward()
        adam.step()
    return points[index].detach().cpu().double().numpy()
