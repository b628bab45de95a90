"""Keeping what a model knew while it learns something new, with no data set.

A frozen copy of the starting model draws its own labels. On those drawings, noised again, the
learning networks are held to the frozen ones' outputs.
"""

import copy
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import torch
from torch import Generator, Tensor
from torch.nn import functional as F

from presets import Recipe
from sketchflow import SketchFlowPipeline
from sketchflow.decoders.base import Brief, Canvas, Condition
from sketchflow.decoders.loss import draw_timesteps
from sketchflow.decoders.strokes.network import StrokeDecoder
from sketchflow.decoders.strokes.planner import Planner
from sketchflow.noise import gaussian, seeded, uniform
from sketchflow.prior.gmm import draw_start
from sketchflow.sampling.drawer import Drawer

LABELS_A_STEP = 48
DRAWING_STEPS = 6
BLANK_SHARE = 0.12
COUNT_DRIFT_WEIGHT = 0.2


class Rehearsal:
    def __init__(
        self, start: SketchFlowPipeline, replaced: Collection[str], recipe: Recipe
    ) -> None:
        self.teacher, self.recipe = copy.copy(start), recipe
        self.teacher.register_modules(
            prior=copy.deepcopy(start.prior), decoder=copy.deepcopy(start.decoder)
        )
        kept = torch.tensor(
            [i for i, label in enumerate(start.prior.labels) if label not in replaced]
        )
        self.groups = kept[torch.randperm(len(kept), generator=seeded(0))].split(LABELS_A_STEP)
        self.is_empty = not len(kept)
        self._drawn = cache(self._draw)

    @torch.no_grad()
    def _draw(self, group: int) -> tuple[Condition, Canvas]:
        """Drawn when first needed, and the same whenever that is."""
        teacher, indices = self.teacher, self.groups[group].tolist()
        drawer = Drawer(teacher, teacher.settings(num_inference_steps=DRAWING_STEPS))
        prompter, streams = teacher.prompter, [seeded(index) for index in indices]
        with torch.autocast(teacher.device.type, enabled=False):
            condition = drawer.flow([prompter.known(index, "") for index in indices], streams)
            canvas = teacher.decoder.canvas(condition, [Brief()] * len(indices), streams)
            clean = drawer.sampler(condition, condition.blank(), canvas, streams)
        return condition, replace(canvas, clean=clean)

    def losses(
        self, pipe: SketchFlowPipeline, networks: Collection[str], rng: Generator
    ) -> dict[str, Tensor]:
        if self.teacher.prior.device != pipe.prior.device:
            self.teacher.to(pipe.prior.device)
        condition, canvas = self._drawn(int(uniform(rng, 1) * len(self.groups)))
        errors = [self._prior_error(pipe, condition, rng)] if "prior" in networks else []
        if "decoder" in networks:
            errors.append(self._decoder_error(pipe, condition, canvas, rng))
            if isinstance(pipe.decoder, StrokeDecoder):
                errors.append(self._planner_error(pipe.decoder.planner, condition, canvas))
        return {"rehearsal": self.recipe.rehearsal * torch.stack(errors).sum()}

    def _prior_error(
        self, pipe: SketchFlowPipeline, condition: Condition, rng: Generator
    ) -> Tensor:
        prior, t = self.teacher.prior, uniform(rng, len(condition.text))
        t = t**self.recipe.flow_time_power
        sigma = torch.full_like(t, prior.config["sigma"])
        anchors = condition.text * prior.spread + prior.text_mean
        z0 = draw_start(prior, anchors, sigma, gaussian(rng, *anchors.shape))
        zt = z0.lerp(condition.sketch, t[:, None])
        with torch.no_grad():
            target = prior(zt, t, sigma).float()
        return F.mse_loss(pipe.prior(zt, t, sigma).float(), target)

    def _planner_error(self, planner: Planner, condition: Condition, canvas: Canvas) -> Tensor:
        def guesses(one: Planner) -> tuple[Tensor, Tensor]:
            cues = one.cues(condition)
            return one.count_logits(cues).log_softmax(dim=1), one.plan(cues, canvas)[canvas.present]

        counts, plan = guesses(planner)
        with torch.no_grad():
            old_counts, old_plan = guesses(self.teacher.decoder.planner)
        drift = F.kl_div(counts, old_counts, reduction="batchmean", log_target=True)
        return F.mse_loss(plan, old_plan) + COUNT_DRIFT_WEIGHT * drift

    def _decoder_error(
        self, pipe: SketchFlowPipeline, condition: Condition, canvas: Canvas, rng: Generator
    ) -> Tensor:
        scheduler, count = pipe.scheduler, len(canvas.clean)
        kept = uniform(rng, count, 1) >= BLANK_SHARE
        condition = Condition(condition.sketch * kept, condition.text * kept)
        # High noise settles what is drawn, and low noise how: left free, the style can move.
        least = round(self.recipe.style_freedom * len(scheduler))
        t = least + draw_timesteps(count, len(scheduler) - least, self.recipe.noise_logits, rng)
        xt = scheduler.add_noise(canvas.clean, gaussian(rng, *canvas.clean.shape), t)
        with torch.no_grad():
            target = self.teacher.decoder(xt, t, condition, canvas).float()
        error = (pipe.decoder(xt, t, condition, canvas).float() - target).square()
        return error[canvas.present].mean()
