"""One call's worth of drawing: the flow, then the decoder, a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import torch
from diffusers import SchedulerMixin
from torch import Generator, Tensor

from ..checks import tensor_of
from ..decoders.base import Brief, Canvas, Condition, Decoder
from ..decoders.sampling import Sampler
from ..decoders.window import Window
from ..networks.clip import ClipEncoder
from ..networks.guidance import AfterStep
from ..noise import normal, seeded
from ..prior.gmm import draw_start, toward_labels
from ..prior.network import FlowPrior
from ..prior.solver import integrate
from ..prompts.queries import Prompter, Query
from ..prompts.vocabulary import is_reversible
from ..scenes.hiding import figure_of, is_drawn, with_parts_replaced
from ..scenes.orders import Order
from ..sketch.blending import blends
from ..sketch.geometry import fit_to_frame
from ..sketch.hand import as_drawn
from ..sketch.sketch import Sketch
from .output import Drawn
from .settings import Settings

CPU_BATCH, GPU_BATCH = 32, 1024
SEED_STRIDE = 1009  # between a scene's things, clear of the seeds that best_of tries


@dataclass(frozen=True)
class Job:
    """One sketch to draw."""

    query: Query
    seed: int
    brief: Brief = Brief()
    embedding: Tensor | None = None  # a standardised sketch embedding, in place of the flow's
    noise: Tensor | None = None


class Model(Protocol):
    clip: ClipEncoder
    prior: FlowPrior
    decoder: Decoder
    prior_scheduler: SchedulerMixin
    scheduler: SchedulerMixin
    config: Mapping[str, Any]

    @property
    def prompter(self) -> Prompter: ...


def jobs_for(orders: Sequence[Order], seeds: Sequence[int]) -> list[Job]:
    return [
        Job(query, seed + SEED_STRIDE * position)
        for order, seed in zip(orders, seeds, strict=True)
        for position, query in enumerate(order.queries)
    ]


def assembled(orders: Sequence[Order], seeds: Sequence[int], drawn: Sequence[Drawn]) -> list[Drawn]:
    """One result for each order, from those of `jobs_for`."""
    left = iter(drawn)
    return [
        Drawn(order.compose([next(left).sketch for _ in order.queries], seed))
        if order.plan
        else next(left)
        for order, seed in zip(orders, seeds, strict=True)
    ]


class Drawer:
    def __init__(self, pipe: Model, settings: Settings) -> None:
        if settings.detail is not None and not pipe.decoder.takes_detail:
            raise ValueError("this model's decoder always draws 256 points, so it takes no detail")
        self.pipe, self.settings = pipe, settings
        self.sampler = Sampler(
            pipe.decoder,
            pipe.scheduler,
            settings.num_inference_steps,
            pipe.config["timestep_range"],
            settings.guidance_scale,
            settings.temperature,
        )

    @torch.no_grad()
    def flow(self, queries: Sequence[Query], streams: Sequence[Generator]) -> Condition:
        prior, text = self.pipe.prior, torch.stack([query.embedding for query in queries])
        if unknown := [i for i, query in enumerate(queries) if query.label is None]:
            text[unknown] = toward_labels(prior, text[unknown].float()).to(text.dtype)
        sigma, gamma = text.new_tensor([self.settings.spread_of(query) for query in queries]).T
        z0 = draw_start(prior, text, gamma * sigma, normal(streams, text.shape[1]).to(text.device))
        z1 = integrate(prior, self.pipe.prior_scheduler, z0, sigma, self.settings.num_prior_steps)
        return Condition(z1, prior.standardise_text(text))

    def _against(self, condition: Condition) -> Condition:
        """What guidance steers away from."""
        if self.settings.negative_prompt is None:
            return condition.blank()
        query = self.pipe.prompter.texts([self.settings.negative_prompt])[0]
        one = self.flow([replace(query, gamma=0)], [seeded(0)])
        return Condition(*(part.expand_as(condition.text) for part in (one.sketch, one.text)))

    def _brief(self, job: Job) -> Brief:
        prior, brief = self.pipe.prior, replace(job.brief, detail=self.settings.detail)
        if not brief.given:
            return brief
        ink = prior.typical_ink[(prior.anchors.float() @ job.query.embedding).argmax()]
        given = Window.around(brief.given).enter(brief.given)
        return replace(brief, given=given, typical_ink=float(ink))

    def _turns_round(self, job: Job) -> bool:
        """Icons mostly face one way. Turning the result costs the network nothing to learn."""
        is_free = job.noise is None and not (job.brief.given or job.brief.like)
        return (
            self.pipe.config["mirrored"]
            and is_free
            and is_reversible(job.query.label)
            and job.seed % 2 == 1
        )

    def _read(self, sample: Tensor, canvas: Canvas, jobs: Sequence[Job]) -> Iterator[Drawn]:
        if not sample.isfinite().all():
            raise FloatingPointError("the model drew points that are not finite numbers")
        rows = zip(sample.cpu(), canvas.present.cpu(), canvas.given.cpu(), jobs, strict=True)
        for tokens, present, marks, job in rows:
            strokes = self.pipe.decoder.strokes(
                tokens[present], marks[present], self._brief(job), self.pipe.config["ruled"]
            )
            if given := job.brief.given:
                whole = [*given, *Window.around(given).leave(strokes)]
            else:
                whole = fit_to_frame(strokes)
            if self._turns_round(job):
                whole = [as_drawn(stroke * [-1, 1]) for stroke in whole]
            yield Drawn(Sketch(whole, job.query.text, len(given)), tokens * present[:, None])

    @torch.no_grad()
    def _batch(self, jobs: Sequence[Job], on_step: AfterStep | None) -> Iterator[Drawn]:
        streams = [seeded(job.seed) for job in jobs]
        condition = self.flow([job.query for job in jobs], streams)
        if chosen := [job.embedding for job in jobs if job.embedding is not None]:
            condition = replace(condition, sketch=torch.stack(chosen))
        against = self._against(condition)
        # Guidance below 1 weakens the prompt's say in the number of strokes too.
        counted = against.toward(condition, min(1, self.settings.guidance_scale))
        canvas = self.pipe.decoder.canvas(counted, list(map(self._brief, jobs)), streams)
        noise = [job.noise for job in jobs if job.noise is not None]
        sample = self.sampler(
            condition,
            against,
            canvas,
            streams,
            self.pipe.decoder.variation_redraw if jobs[0].brief.like else 1,
            torch.stack(noise) if noise else None,
            on_step,
        )
        return self._read(sample, canvas, jobs)

    def with_inputs(
        self, jobs: list[Job], sketch_embeds: Tensor | None, latents: Tensor | None
    ) -> list[Job]:
        """The jobs with a caller's own embeddings or starting noise, a row for each."""
        prior = self.pipe.prior
        if sketch_embeds is not None:
            rows = tensor_of("sketch_embeds", sketch_embeds, len(jobs), len(prior.sketch_mean))
            rows = prior.standardise_sketch(rows.to(prior.device)).float()
            jobs = [replace(job, embedding=row) for job, row in zip(jobs, rows, strict=True)]
        if latents is not None:
            rows = tensor_of("latents", latents, len(jobs), *self.pipe.decoder.latent_shape)
            jobs = [replace(job, noise=row) for job, row in zip(jobs, rows, strict=True)]
        return jobs

    def draw(self, jobs: Sequence[Job], on_step: AfterStep | None = None) -> list[Drawn]:
        size = CPU_BATCH if self.pipe.decoder.device.type == "cpu" else GPU_BATCH
        batches = (jobs[start : start + size] for start in range(0, len(jobs), size))
        return [drawn for batch in batches for drawn in self._batch(batch, on_step)]

    def best_of(self, jobs: Sequence[Job], tries: int, on_step: AfterStep | None) -> list[Drawn]:
        """For each job, CLIP's favourite of several draws."""
        every = [replace(job, seed=job.seed + i) for job in jobs for i in range(tries)]
        drawn = self.draw(every, on_step)
        if tries == 1:
            return drawn
        seen = self.pipe.clip.encode_drawings([one.sketch.strokes for one in drawn])
        scores = (seen * torch.stack([job.query.embedding for job in every])).sum(dim=1)
        return [
            drawn[i * tries + j] for i, j in enumerate(scores.view(-1, tries).argmax(1).tolist())
        ]

    def redraw(
        self, scene: Sketch, indices: Sequence[int], alike: bool, seeds: Sequence[int]
    ) -> list[Drawn]:
        """For each seed, the scene with these parts drawn anew, or as variations of themselves."""
        parts = {i: part for i, part in enumerate(scene.parts) if i in indices and is_drawn(part)}
        queries = self.pipe.prompter.texts([part.prompt or "" for part in parts.values()])
        briefs = [
            Brief(like=fit_to_frame(figure_of(part).strokes) if alike else ())
            for part in parts.values()
        ]
        jobs = jobs_for([Order(queries)] * len(seeds), seeds)
        drawn = iter(
            self.draw(
                [
                    replace(job, brief=brief)
                    for job, brief in zip(jobs, briefs * len(seeds), strict=True)
                ]
            )
        )
        return [
            Drawn(with_parts_replaced(scene, {i: next(drawn).sketch for i in parts})) for _ in seeds
        ]

    @torch.no_grad()
    def morph(self, ends: Sequence[Query], frames: int, seed: int) -> list[Drawn]:
        """Draws both ends, slides one's strokes to the other's, and redraws each stage.

        Blending conditions alone draws one end's shape, then flips to the other's.
        """
        first, last = self.draw([Job(end, seed) for end in ends])
        shares = torch.linspace(0, 1, frames)[1:-1]
        if not len(shares):
            return [first, last]
        both = self.flow(ends, [seeded(seed) for _ in ends])
        weights = shares[:, None].to(both.text)
        condition = Condition(*(a.lerp(b, weights) for a, b in (both.sketch, both.text)))
        stages = blends(first.sketch.strokes, last.sketch.strokes, shares.tolist())
        jobs = [
            Job(ends[share > 0.5], seed, Brief(like=fit_to_frame(stage)))
            for share, stage in zip(shares.tolist(), stages, strict=True)
        ]
        streams = [seeded(seed) for _ in jobs]
        canvas = self.pipe.decoder.canvas(condition, [job.brief for job in jobs], streams)
        # With no noise, neighbouring frames are pulled alike toward what the decoder knows.
        sampler, still = replace(self.sampler, temperature=0.01), torch.zeros_like(canvas.clean)
        redraw = self.pipe.decoder.morph_redraw
        sample = sampler(condition, self._against(condition), canvas, streams, redraw, still)
        return [first, *self._read(sample, canvas, jobs), last]
