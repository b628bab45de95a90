"""The training objectives, in the paper's symbols."""

import torch
from diffusers import DDPMScheduler
from scipy.optimize import linear_sum_assignment
from torch import Generator, Tensor

from sketchflow.models.decoder import HybridDecoder
from sketchflow.models.prior import FlowPrior


def uniform(rng: Generator, *shape: int) -> Tensor:
    return torch.rand(shape, generator=rng, device=rng.device)


def normal(rng: Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=rng, device=rng.device)


def couple(noise: Tensor, z1: Tensor, size: int) -> Tensor:
    """Reorders `z1` within each run of `size` rows to the least total squared distance."""
    if size == 1:
        return z1
    affinities = (noise.unflatten(0, (-1, size)) @ z1.unflatten(0, (-1, size)).mT).float()
    order = [
        size * group + column
        for group, affinity in enumerate(affinities.cpu().numpy())
        for column in linear_sum_assignment(affinity, maximize=True)[1]
    ]
    return z1[torch.tensor(order, device=z1.device)]


def flow_loss(
    prior: FlowPrior, z0: Tensor, z1: Tensor, sigma: Tensor, penalty: float, rng: Generator
) -> Tensor:
    """L_CFM = |v(z_t, t, sigma) - (z1 - z0)|^2, plus a penalty on the flow's kinetic energy."""
    t = uniform(rng, len(z0))
    v = prior(torch.lerp(z0, z1, t[:, None]), t, sigma).float()
    return (v - (z1 - z0)).square().mean() + penalty * v.square().mean()


def draw_timesteps(
    count: int, total: int, logits: tuple[float, float] | None, rng: Generator
) -> Tensor:
    """Logit-normal timesteps spend the training where a drawing's layout is decided."""
    if logits is None:
        share = uniform(rng, count)
    else:
        share = (logits[0] + logits[1] * normal(rng, count)).sigmoid()
    return (share * total).long().clamp(max=total - 1)


def denoising_loss(
    decoder: HybridDecoder,
    scheduler: DDPMScheduler,
    points: Tensor,
    embedding: Tensor,
    given: Tensor,
    t: Tensor,
    rng: Generator,
) -> Tensor:
    """L_Diff, on the noise or on the velocity, over the points that were not given."""
    x0 = decoder.to_sample(points)
    epsilon = normal(rng, *x0.shape)
    xt = torch.where(given, x0, scheduler.add_noise(x0, epsilon, t))
    predicts_noise = scheduler.config["prediction_type"] == "epsilon"
    target = epsilon if predicts_noise else scheduler.get_velocity(x0, epsilon, t)
    error = (decoder(xt, t, embedding, given).float() - target).square()
    return error.masked_fill(given, 0).mean() / (~given).float().mean()
