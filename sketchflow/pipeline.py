"""SketchFlowPipeline: check, encode, flow, decode, build sketches."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from diffusers import DDPMScheduler, DiffusionPipeline, FlowMatchHeunDiscreteScheduler
from diffusers.utils import BaseOutput
from torch import Generator, Tensor

from . import hub, storage
from .checks import whole_number
from .completion import added_strokes, given_points
from .conditioning import Query, image_query, nearest_labels, text_queries
from .data.pictures import Picture, read_picture
from .models.clip import ClipEncoder
from .models.decoder import HybridDecoder
from .models.precision import fast_precision
from .models.prior import FlowPrior
from .models.tracer import CONTROL_SCALE, Tracer
from .morph import respace
from .noise import Randomness, draw_seeds, normal, seeded
from .settings import Settings
from .sketch.cleanup import clean_strokes
from .sketch.geometry import fit_to_frame
from .sketch.points import NUM_POINTS, to_points
from .sketch.sketch import Sketch
from .tracing import MAX_STROKES, METHODS, MIN_STROKES

MAX_SKETCHES = 10_000
MAX_FRAMES = 240
MAX_BEST_OF = 64
CPU_BATCH, GPU_BATCH = 32, 1024
REDRAW = 0.6  # the share of the schedule that a variation runs again


@dataclass
class SketchFlowOutput(BaseOutput):
    sketches: list[Sketch]


class SketchFlowPipeline(DiffusionPipeline):
    """Draws vector sketches from words or pictures.

    Every drawing method takes a `generator`, and the keywords of `Settings`: `sigma`, `gamma`,
    `guidance_scale`, `num_inference_steps` and `num_prior_steps`.
    """

    clip: ClipEncoder
    prior: FlowPrior
    decoder: HybridDecoder
    prior_scheduler: FlowMatchHeunDiscreteScheduler
    scheduler: DDPMScheduler
    tracer: Tracer | None
    refiner: Tracer | None
    _optional_components = list(storage.OPTIONAL_COMPONENTS)

    def __init__(
        self,
        clip: ClipEncoder,
        prior: FlowPrior,
        decoder: HybridDecoder,
        prior_scheduler: FlowMatchHeunDiscreteScheduler,
        scheduler: DDPMScheduler,
        tracer: Tracer | None = None,
        refiner: Tracer | None = None,
        num_inference_steps: int = 12,
        num_prior_steps: int = 4,
        guidance_scale: float = 2.5,
        timestep_range: list | tuple = (970, 40),
        ruled: bool = False,
        trained_on: list | tuple = (),
        format_version: int = storage.FORMAT_VERSION,
    ) -> None:
        super().__init__()
        self.register_modules(
            clip=clip,
            prior=prior,
            decoder=decoder,
            prior_scheduler=prior_scheduler,
            scheduler=scheduler,
            tracer=tracer,
            refiner=refiner,
        )
        self.register_to_config(
            num_inference_steps=num_inference_steps,
            num_prior_steps=num_prior_steps,
            guidance_scale=guidance_scale,
            timestep_range=timestep_range,
            ruled=ruled,
            trained_on=trained_on,
            format_version=format_version,
        )

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: str | PathLike | None = None, **kwargs: Any
    ) -> Self:
        """Opens a folder, a Hub id or, by default, the bundled model."""
        folder = hub.locate(pretrained_model_name_or_path, kwargs)
        with storage.opening(folder):
            pipe = super().from_pretrained(str(folder), **kwargs | {"use_safetensors": True})
            storage.check_complete(pipe.components)
        return pipe

    def save_pretrained(  # type: ignore[override]
        self,
        save_directory: str | PathLike,
        half: bool = False,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        """`half` stores float16 weights, at half the size; they load as float32."""
        folder, source = Path(save_directory), self
        upload = {name: kwargs.pop(name) for name in hub.UPLOAD_OPTIONS if name in kwargs}
        if half:
            source = copy.copy(self)
            source.register_modules(**storage.in_float16(self.components))
        with storage.saving(folder, hub.model_card(self.config, self.prior.labels)) as staged:
            DiffusionPipeline.save_pretrained(
                source, staged, **kwargs | {"safe_serialization": True}
            )
        if push_to_hub:
            self.push_to_hub(**{"repo_id": folder.name, **upload}, half=half)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> str:  # type: ignore[override]
        """Uploads the safetensors model with its card, and returns the commit's address."""
        return hub.upload_model(self.save_pretrained, repo_id, **kwargs)

    def __call__(
        self,
        prompt: str | Sequence[str] | None = None,
        image: Picture | Sequence[Picture] | None = None,
        num_sketches_per_prompt: int = 1,
        generator: Randomness = None,
        best_of: int = 1,
        **settings: Any,
    ) -> SketchFlowOutput:
        """Sketches in prompt order. `best_of=N` draws N for each and keeps CLIP's favourite."""
        if (prompt is None) == (image is None):
            raise ValueError("give either a prompt or an image")
        options = self.settings(**settings)
        given = prompt if image is None else image
        inputs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
        count = whole_number("the number of sketches", num_sketches_per_prompt, 1, MAX_SKETCHES)
        tries = whole_number("best_of", best_of, 1, MAX_BEST_OF)
        whole_number("prompts x sketches x best_of", len(inputs) * count * tries, 1, MAX_SKETCHES)
        if image is None:
            queries = text_queries(inputs, self.clip, self.prior)
        else:
            queries = [image_query(picture, self.clip, self.prior) for picture in inputs]
        queries = [query for query in queries for _ in range(count)]
        seeds = [seed + i for seed in draw_seeds(generator, len(queries)) for i in range(tries)]
        sketches = self.draw([query for query in queries for _ in range(tries)], seeds, options)
        return SketchFlowOutput(self._favourites(sketches, queries) if tries > 1 else sketches)

    def interpolate(
        self,
        start: str | Picture,
        end: str | Picture,
        num_frames: int = 9,
        generator: Randomness = None,
        **settings: Any,
    ) -> SketchFlowOutput:
        """Frames that morph. Each end is words (a str) or a picture (a PIL image or a Path)."""
        options = self.settings(**settings)
        shares = np.linspace(0, 1, whole_number("the number of frames", num_frames, 2, MAX_FRAMES))
        ends, seed = [self._query(start), self._query(end)], draw_seeds(generator, 1)[0]
        # Blended after the flow, which would snap a blend of texts to one end or the other.
        first, last = self.flow(ends, [seeded(seed) for _ in ends], options)
        z = first.lerp(last, first.new_tensor(shares)[:, None])
        points = self.decode(z, [seeded(seed + 1) for _ in shares], options, morph=True)
        return SketchFlowOutput(self._sketches(points, [ends[round(share)] for share in shares]))

    def complete(
        self,
        sketch: Sketch,
        prompt: str,
        num_sketches_per_prompt: int = 1,
        generator: Randomness = None,
        **settings: Any,
    ) -> SketchFlowOutput:
        """Finishes a drawing. Each result begins with the given strokes, exactly as they were."""
        options = self.settings(**settings)
        queries, seeds = self._requests(sketch, prompt, num_sketches_per_prompt, generator)
        nearest = (self.prior.anchors.float() @ queries[0].embedding).argmax()
        given = given_points(sketch.strokes, float(self.prior.typical_ink[nearest]))
        drawn = self._sample(queries, seeds, options, given=given)
        ruled = self.config["ruled"]
        wholes = (sketch.strokes + added_strokes(points, len(given), ruled) for points in drawn)
        return SketchFlowOutput([Sketch(s, queries[0].text, len(sketch.strokes)) for s in wholes])

    def vary(
        self,
        sketch: Sketch,
        prompt: str,
        num_sketches_per_prompt: int = 1,
        generator: Randomness = None,
        **settings: Any,
    ) -> SketchFlowOutput:
        """More like this: new drawings that keep the sketch's rough layout."""
        options = self.settings(**settings)
        queries, seeds = self._requests(sketch, prompt, num_sketches_per_prompt, generator)
        start = to_points(fit_to_frame(sketch.strokes))[None]
        points = self._sample(queries, seeds, options, start=start)
        return SketchFlowOutput(self._sketches(points, queries))

    def trace(
        self,
        image: Picture,
        num_strokes: int = 32,
        generator: Randomness = None,
        method: str = METHODS[0],
    ) -> SketchFlowOutput:
        """Follows the shapes of a picture's subject, outline first."""
        from .tracing import diffusion, optimiser, placement, subject  # SciPy is slow to import

        count = whole_number("the number of strokes", num_strokes, MIN_STROKES, MAX_STROKES)
        if method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        if method != "optimiser" and (self.tracer is None or count != self.tracer.num_strokes):
            can = f"draws {self.tracer.num_strokes} strokes" if self.tracer else "is missing"
            raise ValueError(f"this model's tracing network {can}: use the method 'optimiser'")
        found = subject.find_subject(read_picture(image), self.device)
        seed = draw_seeds(generator, 1)[0]
        rng = np.random.default_rng(seed)
        if method == "optimiser":
            curves = placement.place_strokes(found, count, rng)
        else:
            picture = diffusion.network_input(
                found.features[None], diffusion.picture_maps(found)[None]
            )
            assert self.tracer is not None
            drawn = diffusion.denoise_strokes(self.tracer, self.refiner, picture, seeded(seed))
            curves = drawn[0].cpu().numpy() / CONTROL_SCALE
        if method != "network":
            steps = optimiser.STEPS if method == "optimiser" else optimiser.POLISH_STEPS
            quiet = getattr(self, "_progress_bar_config", {}).get("disable", False)
            curves = optimiser.optimise(curves, found, rng, steps, progress=not quiet)
        return SketchFlowOutput([placement.to_sketch(placement.contour_first(curves, found))])

    def nearest_categories(self, prompt: str, count: int = 3) -> list[tuple[str, float]]:
        """The known labels most like the prompt, with their cosine similarity to it."""
        return nearest_labels(self._query(prompt), self.prior, count)

    def settings(self, **given: Any) -> Settings:
        names = ("guidance_scale", "num_inference_steps", "num_prior_steps")
        defaults = Settings(**{name: self.config[name] for name in names})
        return replace(defaults, **{k: v for k, v in given.items() if v is not None})

    def draw(self, queries: list[Query], seeds: list[int], options: Settings) -> list[Sketch]:
        return self._sketches(self._sample(queries, seeds, options), queries)

    def to_sketch(self, points: np.ndarray, prompt: str | None = None) -> Sketch:
        return Sketch(fit_to_frame(clean_strokes(points, self.config["ruled"])), prompt)

    @torch.no_grad()
    def flow(self, queries: list[Query], streams: list[Generator], options: Settings) -> Tensor:
        """Carries z0 ~ N(text, (gamma sigma)^2) to standardised sketch embeddings."""
        text = torch.stack([query.embedding for query in queries])
        sigma, gamma = text.new_tensor([options.spread_of(query) for query in queries]).T
        noise = normal(streams, text.shape[1]).to(text.device)
        z0 = self.prior.standardise_text(text + (gamma * sigma)[:, None] * noise)
        return self.integrate(self.prior, z0, sigma, options)

    def integrate(
        self, prior: FlowPrior, z: Tensor, sigma: Tensor, options: Settings, **condition: Tensor
    ) -> Tensor:
        scheduler, dtype = copy.copy(self.prior_scheduler), prior.dtype
        scheduler.set_timesteps(options.num_prior_steps)
        for timestep in scheduler.timesteps:
            # The scheduler's time runs from 1 to 0, against the flow's.
            t = torch.full_like(sigma, 1 - float(timestep) / len(scheduler))
            velocity = prior(z.to(dtype), t, sigma, **condition).float()
            z = scheduler.step(-velocity, timestep, z, return_dict=False)[0]
        return z

    @torch.no_grad()
    def decode(
        self,
        z: Tensor,
        streams: list[Generator],
        options: Settings,
        given: np.ndarray | None = None,
        start: np.ndarray | None = None,
        morph: bool = False,
    ) -> np.ndarray:
        """Denoises (batch, 256, 3) pen sequences that begin with `given`, or resemble `start`."""
        decoder, scheduler = self.decoder, copy.copy(self.scheduler)
        first, last = self.config["timestep_range"]
        redraw = 1 if start is None else REDRAW
        steps = max(1, round(options.num_inference_steps * redraw))
        scheduler.set_timesteps(
            timesteps=np.linspace(first * redraw, last, steps).astype(int).tolist()
        )
        x = normal(streams, NUM_POINTS, 3).to(z.device)
        if start is not None:
            x = scheduler.add_noise(
                decoder.to_sample(x.new_tensor(start)), x, scheduler.timesteps[0]
            )
        clean = decoder.to_sample(x.new_tensor(np.zeros((0, 3)) if given is None else given))
        marks = (torch.arange(NUM_POINTS, device=z.device) < len(clean))[None, :, None]
        guided = options.guidance_scale != 1
        marks = marks.expand(len(z) * (1 + guided), -1, -1)
        with fast_precision(z.device, decoder.dtype):
            for t in scheduler.timesteps:
                x[:, : len(clean)] = clean
                both = (torch.cat([x, x]), torch.cat([z, torch.zeros_like(z)]))
                sample, condition = (a.to(decoder.dtype) for a in (both if guided else (x, z)))
                v = decoder(sample, t[None].to(z.device), condition, marks).float()
                if guided:
                    v = v[len(x) :].lerp(v[: len(x)], options.guidance_scale)
                x, x0 = scheduler.step(v, t, x, streams, return_dict=False)
                if morph and t != scheduler.timesteps[-1]:
                    x, z = respace(x0[:, ::2, :2], x, z)
        x[:, : len(clean)] = clean
        return decoder.to_points(x).cpu().numpy()

    def _sample(
        self, queries: list[Query], seeds: list[int], options: Settings, **decoding: Any
    ) -> Iterator[np.ndarray]:
        size = CPU_BATCH if self.decoder.device.type == "cpu" else GPU_BATCH
        for start in range(0, len(queries), size):
            streams = [seeded(seed) for seed in seeds[start : start + size]]
            z = self.flow(queries[start : start + size], streams, options)
            yield from self.decode(z, streams, options, **decoding)

    def _sketches(self, points: Iterable[np.ndarray], queries: list[Query]) -> list[Sketch]:
        return [self.to_sketch(p, query.text) for p, query in zip(points, queries, strict=True)]

    def _query(self, prompt: str | Picture) -> Query:
        if isinstance(prompt, str):
            return text_queries([prompt], self.clip, self.prior)[0]
        return image_query(prompt, self.clip, self.prior)

    def _requests(
        self, sketch: Sketch, prompt: str, count: int, generator: Randomness
    ) -> tuple[list[Query], list[int]]:
        if not isinstance(sketch, Sketch):
            raise ValueError(f"sketch must be a Sketch, not {type(sketch).__name__}")
        count = whole_number("the number of sketches", count, 1, MAX_SKETCHES)
        return text_queries([prompt], self.clip, self.prior) * count, draw_seeds(generator, count)

    def _favourites(self, sketches: list[Sketch], queries: list[Query]) -> list[Sketch]:
        drawn = self.clip.encode_drawings([sketch.strokes for sketch in sketches])
        wanted = torch.stack([query.embedding for query in queries])
        scores = (drawn.unflatten(0, (len(queries), -1)) * wanted[:, None]).sum(dim=-1)
        return [sketches[i * scores.shape[1] + j] for i, j in enumerate(scores.argmax(1).tolist())]
