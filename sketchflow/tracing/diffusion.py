"""SwiftSketch's noise schedule and sampler."""

from collections.abc import Iterator

import numpy as np
import torch
from diffusers import DDPMScheduler
from torch import Generator, Tensor

from ..networks.guidance import denoise, scheduled
from ..networks.precision import fast_precision
from .network import Tracer

TIMESTEPS = 50
JOIN = 0.2  # in units of CONTROL_SCALE


def stroke_scheduler(tracer: Tracer) -> DDPMScheduler:
    cosines = np.cos(np.linspace(0, np.pi / 2, TIMESTEPS + 1)).clip(0)
    signal = cosines ** tracer.config["cosine_exponent"]
    betas = (1 - signal[1:] / signal[:-1]).clip(max=0.999).tolist()
    return DDPMScheduler(
        TIMESTEPS, trained_betas=betas, prediction_type="sample", clip_sample=False
    )


def _join(curves: Tensor, guide: Tensor) -> Tensor:
    """Makes neighbouring strokes meet where those of `guide` nearly do, so outlines close."""
    near = (guide[:, 1:, 0] - guide[:, :-1, 3]).norm(dim=-1, keepdim=True) < JOIN
    half_gaps, result = near * (curves[:, 1:, 0] - curves[:, :-1, 3]) / 2, curves.clone()
    result[:, 1:, 0] -= half_gaps
    result[:, :-1, 3] += half_gaps
    return result


def refine(refiner: Tracer, rough: Tensor, picture: Tensor) -> Iterator[Tensor]:
    """The strokes after each pass."""
    seen = refiner.encode(picture)
    for _ in range(refiner.config["passes"]):
        refined = _join(refiner(rough.to(picture), rough.new_zeros(1), *seen).float(), rough)
        yield refined
        rough = refined.detach()


@torch.no_grad()
def denoise_strokes(
    tracer: Tracer, refiner: Tracer | None, picture: Tensor, rng: Generator
) -> Tensor:
    picture = picture.to(tracer.device, tracer.dtype)
    shape = (len(picture), tracer.num_strokes, 4, 2)
    x = torch.randn(shape, generator=rng, device=rng.device).to(picture.device)
    guidance = tracer.config["guidance_scale"]
    both = picture if guidance == 1 else torch.cat([picture, torch.zeros_like(picture)])
    with fast_precision(x.device, picture.dtype):
        seen = tracer.encode(both)
        x = denoise(
            lambda sample, t: tracer(sample.to(picture), t, *seen),
            *scheduled(stroke_scheduler(tracer), tracer.config["sampled_timesteps"]),
            x,
            guidance,
            rng,
        )
        curves = _join(x, x)
        return curves if refiner is None else [*refine(refiner, curves, picture)][-1]
