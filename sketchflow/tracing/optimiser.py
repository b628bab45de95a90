"""Moving strokes to agree with the picture's edges and with its pretrained features."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F
from tqdm import trange

from ..networks import dino
from ..sketch.render import FILL
from . import USUAL_STROKES
from .rasteriser import rasterise, sample_curves
from .subject import SIZE, Subject, to_frame

STEPS = 11
POLISH_STEPS = 8
RATE = 0.024
BETAS = 0.6, 0.9  # in so few steps, the usual momentum overshoots
FULL_RATE_STEPS = 10  # a shorter run could not undo long strides, so it takes shorter ones
VIEW_SIZE = 12 * dino.PATCH
EDGE_WEIGHT, WHOLE_WEIGHT, ATTENTION_WEIGHT = 12, 0.5, 2
SHAKE = 0.02  # keeps strokes from fitting the patch grid instead of the subject
LINE_POINTS = 800
FAR = 0.06  # a line farther than this from any stroke has been left out, and stops pulling
NEIGHBOURHOOD = 0.03  # at the usual count; more strokes lie closer, and are held more stiffly
STRAIGHT = 0.012


def _edge_loss(curves: Tensor, distances: Tensor, lines: Tensor, weights: Tensor) -> Tensor:
    """Strokes should lie on lines, and the important lines should be under strokes."""
    points = sample_curves(curves, 16).flatten(0, 1)
    astray = F.grid_sample(
        distances, points[None, None] * FILL, padding_mode="border", align_corners=False
    )
    nearest = torch.cdist(lines, points.detach()).argmin(dim=1)
    missed = (lines - points[nearest]).norm(dim=1).clamp(max=FAR)
    return astray.mean() + (weights * missed).sum()


def _feature_loss(subject: Subject) -> Callable[[Tensor], Tensor]:
    """The sketch should have the subject's features, above all where attention falls."""
    view = F.interpolate(
        subject.pixels.permute(2, 0, 1)[None], VIEW_SIZE, mode="bilinear", antialias=True
    )
    wanted_whole, wanted_patches = dino.features(view[0].permute(1, 2, 0))
    attention = view.new_tensor(subject.attention * subject.mask)[None]
    attention = F.adaptive_avg_pool2d(attention, VIEW_SIZE // dino.PATCH).flatten()
    weights = F.normalize(1 + ATTENTION_WEIGHT * attention.clamp(max=1.5), p=1, dim=0)

    def loss(curves: Tensor) -> Tensor:
        ink = rasterise(curves[None], VIEW_SIZE, segments=16)[0]
        whole, patches = dino.features(1 - ink[..., None].expand(-1, -1, 3))
        likeness = weights @ F.cosine_similarity(patches, wanted_patches)
        return -likeness - WHOLE_WEIGHT * F.cosine_similarity(whole, wanted_whole, dim=0)

    return loss


def _blending(curves: Tensor, fixed: int) -> Tensor:
    """(curves, 4, curves * 4): each control point's share in every shift."""
    points = curves.flatten(0, 1)
    reach = NEIGHBOURHOOD * (len(curves) / USUAL_STROKES) ** 0.5
    blend = (-(torch.cdist(points, points) / reach).square()).softmax(dim=1)
    blend = blend.unflatten(0, (-1, 4))
    # A straight stroke's handles follow its ends, so that it stays straight.
    chords, handles = curves[:, 3:] - curves[:, :1], curves - curves[:, :1]
    shares = (handles * chords).sum(-1, keepdim=True) / (chords.square().sum(-1, True) + 1e-9)
    is_straight = (handles - shares * chords).norm(dim=-1).amax(dim=1) < STRAIGHT
    blend[is_straight] = blend[:, :1].lerp(blend[:, 3:], shares.clamp(0, 1))[is_straight]
    blend[len(curves) - fixed :] = 0
    return blend


@torch.enable_grad()
def optimise(
    start: np.ndarray,
    subject: Subject,
    rng: np.random.Generator,
    steps: int = STEPS,
    fixed: int = 0,
    progress: bool = False,
) -> np.ndarray:
    """The last `fixed` curves stay as they are."""
    line_map = subject.line_map()
    on_line = line_map > min(0.1, line_map.max() / 2)
    distances = subject.pixels.new_tensor(ndimage.distance_transform_edt(~on_line) * 2 / SIZE)
    pixels = np.argwhere(on_line)
    pixels = pixels[:: -(-len(pixels) // LINE_POINTS)]
    lines = distances.new_tensor(to_frame(pixels[:, ::-1]))
    weights = F.normalize(lines.new_tensor(line_map[tuple(pixels.T)]), p=1, dim=0)
    feature_loss = _feature_loss(subject)
    # Shifts are blended between neighbours, so joints hold and no line drifts onto another.
    begun = lines.new_tensor(start)
    blend, shifts = _blending(begun, fixed), torch.zeros_like(begun).flatten(0, 1).requires_grad_()
    adam = torch.optim.Adam([shifts], betas=BETAS)
    rate = RATE * min(1, USUAL_STROKES / len(start))  # close strokes have less room to move
    for step in trange(steps, disable=not progress, desc="Tracing", leave=False):
        adam.param_groups[0]["lr"] = rate * (steps - step) / max(steps, FULL_RATE_STEPS)
        curves, shake = begun + blend @ shifts, lines.new_tensor(rng.uniform(-SHAKE, SHAKE, 2))
        edge_loss = _edge_loss(curves[: len(curves) - fixed], distances[None, None], lines, weights)
        adam.zero_grad()
        (EDGE_WEIGHT * edge_loss + feature_loss(curves + shake)).backward()
        adam.step()
    return (begun + blend @ shifts).detach().cpu().double().numpy()
