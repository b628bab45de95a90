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
from sketchflow.tracing.diffusion import TIMESTEPS, network_input, stroke_scheduler
from sketchflow.tracing.placement import to_sketch
from sketchflow.tracing.rasteriser import rasterise
from task import Batch, Task

RASTER_WEIGHT = 0.2
RASTER_SIZE = 48
RASTER_ROWS = 8  # of each batch, since rasterising costs more than the network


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


def stroke_losses(predicted: Tensor, target: Tensor) -> dict[str, Tensor]:
    return {
        "points": F.l1_loss(predicted.float(), target),
        "raster": RASTER_WEIGHT * raster_loss(predicted.float(), target),
    }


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

    def validation_batch(self, rows: Tensor) -> Batch:
        curves, features, maps = (self.data.rows(name, rows).float() for name in self.columns)
        return {"curves": CONTROL_SCALE * curves, "picture": network_input(features, maps)}

    def training_batch(self, size: int, rng: Generator) -> Batch:
        rows = self.rows[torch.randint(len(self.rows), (size,), generator=rng)]
        curves, features, maps = (self.data.rows(name, rows).float() for name in self.columns)
        # Quarter turns give a small set four times the shapes.
        turned = torch.arange(size) % 4
        for turns in range(1, 4):
            features[turned == turns] = features[turned == turns].rot90(turns, (1, 2))
            maps[turned == turns] = maps[turned == turns].rot90(turns, (2, 3))
            curves[turned >= turns] = curves[turned >= turns].flip(-1) * curves.new_tensor([1, -1])
        return {"curves": CONTROL_SCALE * curves, "picture": network_input(features, maps)}

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        tracer, x0 = self.pipe.tracer, batch["curves"]
        assert tracer is not None
        t = (uniform(rng, len(x0)) * TIMESTEPS).long()
        seen = uniform(rng, len(x0), 1, 1, 1) >= self.recipe.condition_dropout * self.training
        xt = self.scheduler.add_noise(x0, normal(rng, *x0.shape), t)
        return stroke_losses(tracer(xt, t, tracer.encode(batch["picture"] * seen)), x0)

    def samples(self) -> Image.Image:
        batch = self.validation_batch(self.data.held_out.int().argsort(descending=True)[:16])
        drawn = self.pipe.denoise_strokes(batch["picture"], seeded(0)).cpu()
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
        assert refiner is not None
        # Sampled from the noised target, so that each stroke keeps a stroke to be compared with.
        rough = self.pipe.denoise_strokes(batch["picture"], rng, start=x0, refine=False)
        t = torch.zeros(1, device=x0.device)
        return stroke_losses(refiner(rough, t, refiner.encode(batch["picture"])), x0)
