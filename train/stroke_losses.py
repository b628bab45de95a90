"""The tracer's and the refiner's objectives, on (batch, strokes, 4, 2) control points."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from sketchflow.tracing.network import CONTROL_SCALE
from sketchflow.tracing.rasteriser import rasterise, sample_curves

RASTER_WEIGHT = 0.2
REFINED_POINT_WEIGHT = 0.05  # with none, the refiner scribbles to cover more
NEAR = 0.1  # a farther match pulls less, or a spare stroke would dent the outline to reach it
CROSSING_WEIGHT = 0.06
RASTER_SIZE = 48
JOINT_WEIGHT = DRAFT_WEIGHT = 0.5
OWN_PLACE = 0.3  # the discount for a stroke that keeps its place in the order
LEAST_LENGTH = 0.2  # added to a stroke's own, so that an eye still counts
RASTER_ROWS = 4  # of each batch, since rasterising costs more than the network


def raster_loss(predicted: Tensor, target: Tensor) -> Tensor:
    """The share of ink that differs at three scales, whichever stroke laid it down."""
    ours, theirs = (
        rasterise(
            curves[:RASTER_ROWS].clamp(-3, 3) / CONTROL_SCALE, RASTER_SIZE, 1.5 / RASTER_SIZE, 8
        )
        for curves in (predicted, target)
    )
    return (
        torch.stack([F.avg_pool2d(ours - theirs, k).abs().mean() for k in (1, 2, 4)]).mean()
        / theirs.mean()
    )


def _segments(lines: Tensor) -> tuple[Tensor, Tensor]:
    return lines[:, :, :-1].flatten(1, 2), lines.diff(dim=2).flatten(1, 2)


def _nearest_segments(points: Tensor, lines: Tensor) -> tuple[Tensor, Tensor]:
    """The start and the span of the segment nearest to each of (batch, n, 2) points."""
    starts, spans = _segments(lines)
    with torch.no_grad():
        nearest = torch.cdist(points, starts + spans / 2).min(dim=2, keepdim=True).indices
    return starts.take_along_dim(nearest, dim=1), spans.take_along_dim(nearest, dim=1)


def _distance(points: Tensor, lines: Tensor) -> Tensor:
    """The mean distance from strokes to strokes, each (batch, strokes, n, 2) points."""
    starts, spans = _nearest_segments(points.flatten(1, 2), lines)
    weights = points.detach().diff(dim=2).norm(dim=-1).sum(dim=2, keepdim=True) + LEAST_LENGTH
    offsets = points.flatten(1, 2) - starts
    along = (offsets * spans).sum(-1, keepdim=True) / (spans.square().sum(-1, True) + 1e-8)
    distances = (offsets - along.detach().clamp(0, 1) * spans).norm(dim=-1)
    return (distances.view(points.shape[:3]) * weights / weights.mean(dim=1, keepdim=True)).mean()


def coverage_loss(predicted: Tensor, target: Tensor, points: int = 7) -> Tensor:
    """Chamfer distance, which pulls toward a missed line from farther than the raster can."""
    ours, theirs = (sample_curves(curves, points) for curves in (predicted, target))
    return _distance(theirs, ours) + _distance(ours, theirs) / 2


def crossing_loss(predicted: Tensor, target: Tensor, points: int = 10) -> Tensor:
    """How far a stroke travels across the nearest line. Distance alone hardly minds a curl."""
    starts, spans = _segments(sample_curves(predicted, points))
    ways = _nearest_segments(starts + spans / 2, sample_curves(target, points))[1]
    normals = F.normalize(ways, dim=-1).flip(-1) * ways.new_tensor([1, -1])
    return (spans * normals).sum(dim=-1).abs().mean() * (points - 1)


def joined(curves: Tensor) -> Tensor:
    """(batch, strokes - 1): whether each stroke ends where the next begins."""
    return (curves[:, 1:, 0] - curves[:, :-1, 3]).norm(dim=-1) < 1e-3


@torch.no_grad()
def matched(predicted: Tensor, target: Tensor) -> Tensor:
    """The target's strokes in the order and direction that suit the prediction best."""
    count, either_way = target.shape[1], torch.cat([target, target.flip(2)], dim=1)
    costs = torch.cdist(predicted.flatten(2), either_way.flatten(2), p=1)
    costs, backward = costs.unflatten(2, (2, count)).min(dim=2)
    costs = costs.cpu().nan_to_num() - OWN_PLACE * torch.eye(count)
    picks = torch.stack([torch.from_numpy(linear_sum_assignment(cost)[1]) for cost in costs])
    picks = picks[..., None].to(target.device)
    return either_way.take_along_dim((picks + count * backward.gather(2, picks))[..., None], dim=1)


def tracer_losses(drafts: list[Tensor], target: Tensor) -> dict[str, Tensor]:
    """Each layer feels around the last one's draft, so the early drafts must be near too."""
    predicted = drafts[-1].float()
    misses = (torch.stack(drafts) - matched(predicted, target)).abs()
    gaps = (predicted[:, 1:, 0] - predicted[:, :-1, 3]).norm(dim=-1)
    return {
        "points": misses[-1].mean() + DRAFT_WEIGHT * misses.mean(),
        "raster": RASTER_WEIGHT * raster_loss(predicted, target),
        "coverage": coverage_loss(predicted, target),
        "joints": JOINT_WEIGHT * (gaps * joined(target)).mean(),
    }


def refiner_losses(refined: Tensor, target: Tensor) -> dict[str, Tensor]:
    """A sample is another drawing of the picture, so its ink counts for more than its points."""
    misses = (refined - matched(refined, target)).abs().mean(dim=(2, 3))
    return {
        "points": REFINED_POINT_WEIGHT * (misses / NEAR).log1p().mean(),
        "coverage": coverage_loss(refined, target, 10),
        "crossing": CROSSING_WEIGHT * crossing_loss(refined, target),
    }
