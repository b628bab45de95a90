"""Muon for the hidden matrices and AdamW for the rest."""

from collections import defaultdict

import torch
from torch import Tensor, nn
from torch.amp import GradScaler

from presets import Recipe
from sketchflow.networks.precision import has_fast_bfloat16

MIN_MUON_SIDE = 64  # thinner matrices are the networks' inputs and outputs
CPU_BAND = 160


def orthogonalise(matrices: Tensor) -> Tensor:
    """Pushes the singular values of each wide matrix toward 1 (quintic Newton-Schulz)."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if has_fast_bfloat16(x.device.type) else x
    for _ in range(4):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


def in_bands(matrices: Tensor) -> Tensor:
    """On a CPU, whole matrices would cost half as much as the batch itself."""
    _, rows, columns = matrices.shape
    band = next((n for n in range(CPU_BAND, MIN_MUON_SIDE - 1, -1) if rows % n == 0), rows)
    if matrices.is_cuda:
        return orthogonalise(matrices)
    return orthogonalise(matrices.reshape(-1, band, columns)).view(-1, rows, columns)


class Muon(torch.optim.Optimizer):
    """Keller Jordan's Muon. torch's own always works in bfloat16, which many CPUs only emulate."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if not self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                by_shape[weight.shape].append(weight)
            for (rows, columns), weights in by_shape.items():
                gradients = [weight.grad for weight in weights]
                momenta = [self.state[weight]["momentum"] for weight in weights]
                torch._foreach_lerp_(momenta, gradients, 1 - group["momentum"])
                stack = torch.stack(gradients).lerp_(torch.stack(momenta), group["momentum"])
                stack = in_bands(stack.mT).mT if rows > columns else in_bands(stack)
                rate = group["lr"] * max(1, rows / columns) ** 0.5
                torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_add_(weights, stack.float().contiguous().unbind(), alpha=-rate)


def build_optimizers(networks: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    learning = [parameter for parameter in networks.parameters() if parameter.requires_grad]
    matrices = (p for p in learning if p.ndim == 2 and min(p.shape) >= MIN_MUON_SIDE)
    hidden = dict.fromkeys(matrices if recipe.muon_rate else ())
    rest = [parameter for parameter in learning if parameter not in hidden]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(
            rest,
            recipe.adamw_rate,
            recipe.adamw_betas,
            weight_decay=recipe.weight_decay,
            fused=True,
        )
    ]
    if hidden:
        settings = {"lr": recipe.muon_rate, "weight_decay": recipe.weight_decay}
        optimizers.append(Muon(list(hidden), settings | {"momentum": recipe.muon_momentum}))
    return optimizers


def set_rates(
    optimizers: list[torch.optim.Optimizer], recipe: Recipe, step: int, progress: float
) -> None:
    """Warm up, hold, then fall linearly to zero as `progress` reaches 1."""
    factor = min(1, (step + 1) / (recipe.warmup_steps + 1))
    if recipe.decay_share:
        factor *= min(1, (1 - progress) / recipe.decay_share)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = factor * optimizer.defaults["lr"]


def take_step(
    networks: nn.ModuleDict, optimizers: list[torch.optim.Optimizer], scaler: GradScaler | None
) -> bool:
    """False if the run has diverged. Gradients are shared by now, so every process agrees."""
    scaler = scaler or GradScaler(enabled=False)
    for optimizer in optimizers:
        scaler.unscale_(optimizer)
    norms = [nn.utils.clip_grad_norm_(network.parameters(), 1.0) for network in networks.values()]
    is_finite = bool(torch.stack(norms).isfinite().all())
    for optimizer in optimizers:
        if is_finite:
            optimizer.step()
        optimizer.zero_grad()
    scaler.update()
    # In float16, an overflow is how the scaler finds its scale, until none is small enough.
    return is_finite or scaler.get_scale() > 1
