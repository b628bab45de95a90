"""Flow matching along straight paths (Section 3.3)."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Generator, Tensor

from ..noise import uniform
from .network import FlowPrior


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
    prior: FlowPrior,
    z0: Tensor,
    z1: Tensor,
    sigma: Tensor,
    penalty: float,
    rng: Generator,
    time_power: float = 1.0,
    text: Tensor | None = None,
) -> Tensor:
    """L_CFM = |v(z_t, t, sigma) - (z1 - z0)|^2, plus a penalty on the flow's kinetic energy.

    t = u ** time_power, for uniform u. Only early states teach which sketches a text leads to,
    since later ones already show theirs.
    """
    t = uniform(rng, len(z0)) ** time_power
    v = prior(torch.lerp(z0, z1, t[:, None]), t, sigma, text).float()
    return (v - (z1 - z0)).square().mean() + penalty * v.square().mean()
