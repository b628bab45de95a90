"""What the tracing network sees of a picture."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..networks.layers import normalised
from .details import STEPS, choose_details
from .network import CELL, GRID
from .subject import Subject, drawn

INK = 3  # a line is about a third of a pixel of the maps wide
STRONG_LINES = 20  # of which the lesser half are drawn faintly


def _shrunk(values: np.ndarray) -> Tensor:
    small = cv2.resize(values.astype(np.float32), (GRID * CELL,) * 2, interpolation=cv2.INTER_AREA)
    return torch.from_numpy(small)


def stroke_map(curves: np.ndarray) -> Tensor:
    return _shrunk(INK * drawn(list(STEPS @ curves)))


def picture_maps(subject: Subject) -> Tensor:
    """(3, 64, 64): the mask, every line, and the strongest lines, clear of the texture."""
    marks = np.concatenate([np.zeros((0, 4, 2)), *subject.marks])
    details = list(STEPS @ choose_details(subject, marks, STRONG_LINES, np.random.default_rng(0)))
    sure = drawn([*subject.outlines, *STEPS @ marks])
    strong = np.maximum.reduce([sure, drawn(details[: STRONG_LINES // 2]), drawn(details) / 2])
    every = np.maximum(subject.line_map(), sure)
    return torch.stack([_shrunk(values) for values in (subject.mask, INK * every, INK * strong)])


def network_input(features: Tensor, maps: Tensor) -> Tensor:
    """Batches of DINOv2 features and of maps -> (batch, 16, 16, 432)."""
    cells = F.pixel_unshuffle(maps.to(features), CELL).permute(0, 2, 3, 1)
    return torch.cat([0.1 * normalised(features), 2 * cells], dim=-1)
