"""SwiftSketch's noise schedule, and what its network sees of a picture."""

import cv2
import numpy as np
import torch
from diffusers import DDPMScheduler
from torch import Tensor
from torch.nn import functional as F

from ..models.layers import normalised
from ..models.tracer import GRID
from .subject import Subject

TIMESTEPS = 50
COSINE_EXPONENT = 0.4
GUIDANCE = 2.5
REFINER_TIMESTEPS = [18, 6, 0]  # a short run of the sampler makes the refiner's inputs
CELL = 4  # each patch also carries this many pixels a side of the mask and of the line map


def stroke_scheduler() -> DDPMScheduler:
    signal = np.cos(np.linspace(0, np.pi / 2, TIMESTEPS + 1)).clip(0) ** COSINE_EXPONENT
    betas = (1 - signal[1:] / signal[:-1]).clip(max=0.999).tolist()
    return DDPMScheduler(
        TIMESTEPS, trained_betas=betas, prediction_type="sample", clip_sample=False
    )


def picture_maps(subject: Subject) -> Tensor:
    """(2, 64, 64): the mask and the lines."""
    maps = (subject.mask.astype(np.float32), 3 * subject.line_map())
    small = [cv2.resize(m, (GRID * CELL,) * 2, interpolation=cv2.INTER_AREA) for m in maps]
    return torch.from_numpy(np.stack(small))


def network_input(features: Tensor, maps: Tensor) -> Tensor:
    """Batches of DINOv2 features and of maps -> (batch, 16, 16, 416)."""
    cells = F.pixel_unshuffle(maps.to(features), CELL).permute(0, 2, 3, 1)
    return torch.cat([0.1 * normalised(features), 2 * cells], dim=-1)
