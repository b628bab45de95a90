"""Keeping a morph's frames evenly apart while they are denoised (the string method).

A blend of two conditions draws one end's shape, then flips to the other's. Sliding the frames
along their own chain after each step gathers them where that happens, at no extra network calls.
"""

import numpy as np
import torch
from torch import Tensor


def respace(shapes: Tensor, *chains: Tensor) -> list[Tensor]:
    """Resamples each (frames, ...) chain so that `shapes`, (frames, n, 2), change at one pace."""
    apart = torch.cdist(shapes[:-1], shapes[1:], compute_mode="donot_use_mm_for_euclid_dist")
    chamfer = apart.amin(dim=1).mean(dim=1) + apart.amin(dim=2).mean(dim=1)
    along = np.r_[0, (chamfer.cpu().double() + 1e-6).cumsum(dim=0).numpy()]
    even = np.interp(np.linspace(0, along[-1], len(along)), along, np.arange(len(along)))
    before = even.astype(int).clip(max=len(even) - 2)
    shares = (chain.new_tensor(even - before).view(-1, *[1] * (chain.ndim - 1)) for chain in chains)
    return [c[before].lerp(c[before + 1], share) for c, share in zip(chains, shares, strict=True)]
