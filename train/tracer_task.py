"""Training SwiftSketch's denoiser, and then its refinement network, on pictures and strokes."""

import copy
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Generator, Tensor
from torch.nn import functional as F

from losses import normal, uniform
from presets import Recipe
from sketchflow import SketchFlowPipeline
from sketchflow.data.prepared import Shards
from sketchflow.models.tracer import CONTROL_SCALE, Tracer
from sketchflow.noise import seeded
from sketchflow.sketch.sheet import contact_sheet
from sketchflow.tracing.diffusion import (
    TIMESTEPS,
    denoise_strokes,
    network_input,
    refine,
    stroke_scheduler,
)
from sketchflow.tracing.placement import to_sketch
from sketchflow.tracing.rasteriser import rasterise, sample_curves
from task import Batch, Task

RASTER_WEIGHT = 0.2
RESTRAINT = 0.03  # on the refiner's moves, or it would scribble to cover more
RASTER_SIZE = 48
JOINT_WEIGHT = 0.5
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


def coverage_loss(predicted: Tensor, target: Tensor, points: int = 7) -> Tensor:
    """Chamfer distance, which pulls toward a missed line from farther than the raster can."""
    ours, theirs = (sample_curves(curves, points).flatten(1, 2) for curves in (predicted, target))
    apart = torch.cdist(ours.detach(), theirs)
    missed = theirs - ours.take_along_dim(apart.min(dim=1).indices[..., None], dim=1)
    astray = ours - theirs.take_along_dim(apart.min(dim=2).indices[..., None], dim=1)
    return missed.norm(dim=-1).mean() + astray.norm(dim=-1).mean() / 2


def joined(curves: Tensor) -> Tensor:
    """(batch, strokes - 1): whether each stroke ends where the next begins."""
    return (curves[:, 1:, 0] - curves[:, :-1, 3]).norm(dim=-1) < 1e-3


def stroke_losses(predicted: Tensor, target: Tensor) -> dict[str, Tensor]:
    predicted = predicted.float()
    gaps = (predicted[:, 1:, 0] - predicted[:, :-1, 3]).norm(dim=-1)
    return {
        "points": F.l1_loss(predicted, target),
        "raster": RASTER_WEIGHT * raster_loss(predicted, target),
        "coverage": coverage_loss(predicted, target),
        "joints": JOINT_WEIGHT * (gaps * joined(target)).mean(),
    }


def in_reading_order(curves: Tensor) -> Tensor:
    """The first run of joined strokes from its highest point, then the others from the top down."""
    index = torch.arange(curves.shape[1])
    run = 1 + joined(curves).cumprod(dim=1).sum(dim=1, keepdim=True)
    top = curves[:, :, 0, 1].masked_fill(index >= run, torch.inf).argmin(dim=1, keepdim=True)
    rank = torch.where(index < run, (index - top) % run, 1000 + curves[..., 1].mean(dim=2))
    return curves.take_along_dim(rank.argsort(dim=1)[..., None, None], dim=1)


class TracerTask(Task):
    columns = ("curves", "features", "maps")
    trains = "tracer"

    def __init__(self, pipe: SketchFlowPipeline, folder: Path, recipe: Recipe) -> None:
        self.add_network(pipe, recipe)
        super().__init__(pipe, Shards(folder, "pairs"), recipe, [self.trains])
        self.scheduler = stroke_scheduler()
        self.rows = (~self.data.held_out).nonzero()[:, 0]
        if not len(self.rows):
            raise ValueError(f"{folder} has no pictures to train on")

    @staticmethod
    def add_network(pipe: SketchFlowPipeline, recipe: Recipe) -> None:
        # A refiner learns the mistakes of one tracer, so it does not outlive it.
        pipe.register_modules(tracer=pipe.tracer or Tracer(**recipe.tracer), refiner=None)

    def _batch(self, rows: Tensor, turns: int) -> Batch:
        curves, features, maps = (self.data.rows(name, rows) for name in self.columns)
        for _ in range(turns):
            curves = curves.flip(-1) * curves.new_tensor([1, -1])
        picture = network_input(features.rot90(turns, (1, 2)).float(), maps.rot90(turns, (2, 3)))
        return {"curves": CONTROL_SCALE * in_reading_order(curves), "picture": picture}

    def validation_batch(self, rows: Tensor) -> Batch:
        return self._batch(rows, 0)

    def training_batch(self, size: int, rng: Generator) -> Batch:
        rows = self.rows[torch.randint(len(self.rows), (size,), generator=rng)]
        # Quarter turns give a small set four times the shapes.
        return self._batch(rows, int(torch.randint(4, (), generator=rng)))

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        tracer, x0 = self.pipe.tracer, batch["curves"]
        assert tracer is not None
        t = (uniform(rng, len(x0)) * TIMESTEPS).long()
        seen = uniform(rng, len(x0), 1, 1, 1) >= self.recipe.condition_dropout * self.training
        xt = self.scheduler.add_noise(x0, normal(rng, *x0.shape), t)
        return stroke_losses(tracer(xt, t, *tracer.encode(batch["picture"] * seen)), x0)

    def samples(self) -> Image.Image:
        batch = self.validation_batch(self.data.held_out.int().argsort(descending=True)[:16])
        assert self.pipe.tracer is not None
        drawn = denoise_strokes(
            self.pipe.tracer, self.pipe.refiner, batch["picture"], seeded(0)
        ).cpu()
        pairs = np.stack([batch["curves"].cpu(), drawn], axis=1) / CONTROL_SCALE
        return contact_sheet([to_sketch(curves) for pair in pairs for curves in pair])


class RefinerTask(TracerTask):
    trains = "refiner"

    @staticmethod
    def add_network(pipe: SketchFlowPipeline, recipe: Recipe) -> None:
        if pipe.tracer is None:
            raise ValueError(
                "the refiner starts as a copy of the tracer: train --only tracer first"
            )
        pipe.register_modules(refiner=pipe.refiner or copy.deepcopy(pipe.tracer))

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        refiner, x0 = self.pipe.refiner, batch["curves"]
        assert self.pipe.tracer is not None and refiner is not None
        rough = denoise_strokes(self.pipe.tracer, None, batch["picture"], rng)
        refined = refine(refiner, rough, batch["picture"])
        # A sample is a different drawing of the picture, so only its ink can be compared.
        return {
            "raster": RASTER_WEIGHT * raster_loss(refined, x0),
            "coverage": coverage_loss(refined, x0, 14),
            "points": RESTRAINT * F.l1_loss(refined, rough),
        }
