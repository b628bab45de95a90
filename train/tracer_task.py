"""Training SwiftSketch's denoiser, and then its refinement network, on pictures and strokes."""

import copy
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Generator, Tensor

from pair_geometry import in_reading_order, mirrored, random_turns, transformed
from presets import Recipe
from sketchflow import SketchFlowPipeline
from sketchflow.data.pairs import Pairs
from sketchflow.noise import gaussian, seeded, uniform
from sketchflow.sketch.sheet import contact_sheet
from sketchflow.tracing.diffusion import TIMESTEPS, denoise_strokes, refine, stroke_scheduler
from sketchflow.tracing.maps import network_input
from sketchflow.tracing.network import CONTROL_SCALE, Tracer
from sketchflow.tracing.placement import to_sketch
from stroke_losses import refiner_losses, tracer_losses
from task import Batch, Task

TRAINED_PASSES = 4  # later ones ask nothing new of the refiner


class TracerTask(Task):
    columns = ("curves", "features", "maps")
    trains = "tracer"

    def __init__(self, pipe: SketchFlowPipeline, folder: Path, recipe: Recipe) -> None:
        self.add_network(pipe, recipe)
        super().__init__(pipe, Pairs(folder), recipe, [self.trains])
        assert pipe.tracer is not None
        self.scheduler = stroke_scheduler(pipe.tracer)
        self.rows = (~self.data.held_out).nonzero()[:, 0]
        if not len(self.rows):
            raise ValueError(f"{folder} has no pictures to train on")

    @staticmethod
    def add_network(pipe: SketchFlowPipeline, recipe: Recipe) -> None:
        # A refiner learns the mistakes of one tracer, so it does not outlive it.
        pipe.register_modules(tracer=pipe.tracer or Tracer(**recipe.tracer), refiner=None)

    def _pairs(self, rows: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.data.rows(name, rows).float() for name in self.columns)

    @staticmethod
    def _batch(curves: Tensor, features: Tensor, maps: Tensor) -> Batch:
        picture = network_input(features, maps)
        return {"curves": CONTROL_SCALE * in_reading_order(curves), "picture": picture}

    def validation_batch(self, rows: Tensor) -> Batch:
        return self._batch(*self._pairs(rows))

    def training_batch(self, size: int, progress: float, rng: Generator) -> Batch:
        rows = self.rows[torch.randint(len(self.rows), (size,), generator=rng)]
        curves, features, maps = self._pairs(rows)
        if torch.randint(2, (), generator=rng):
            curves, features, maps = mirrored(curves), features.flip(2), maps.flip(3)
        return self._batch(*transformed(random_turns(size, rng).to(curves), curves, features, maps))

    def forward(self, batch: Batch, rng: Generator) -> dict[str, Tensor]:
        tracer, x0 = self.pipe.tracer, batch["curves"]
        assert tracer is not None
        t = (uniform(rng, len(x0)) * TIMESTEPS).long()
        # Only a guided tracer ever has to draw without its picture.
        drops = self.training and tracer.config["guidance_scale"] != 1
        seen = uniform(rng, len(x0), 1, 1, 1) >= self.recipe.condition_dropout * drops
        xt = self.scheduler.add_noise(x0, gaussian(rng, *x0.shape), t)
        return tracer_losses(tracer.drafts(xt, t, *tracer.encode(batch["picture"] * seen)), x0)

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
        passes = list(islice(refine(refiner, rough, batch["picture"]), TRAINED_PASSES))
        return refiner_losses(torch.cat(passes), x0.repeat(len(passes), 1, 1, 1))
