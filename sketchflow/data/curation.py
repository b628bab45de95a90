"""Which drawings of a large category are worth a small model's time."""

from collections.abc import Sequence

import numpy as np
import torch

from ..sketch.geometry import Stroke, length
from ..sketch.points import to_points

NEIGHBOURS = 6
MIN_INK_PERCENTILE = 35
MIN_STROKES_PERCENTILE = 25


def rank_by_neatness(drawings: Sequence[Sequence[Stroke]]) -> np.ndarray:
    """Indices, neatest first: drawings that many people drew alike, unfinished ones last."""
    ink = np.array([sum(map(length, strokes)) for strokes in drawings])
    stroke_counts = np.array([len(strokes) for strokes in drawings])
    finished = (ink > np.percentile(ink, MIN_INK_PERCENTILE)) & (
        stroke_counts >= np.percentile(stroke_counts, MIN_STROKES_PERCENTILE)
    )
    if finished.sum() <= NEIGHBOURS:
        return np.argsort(-ink, kind="stable")
    candidates = np.flatnonzero(finished)
    paths = torch.from_numpy(
        np.stack([to_points(drawings[i])[:, :2].ravel() for i in candidates.tolist()])
    )
    distances = torch.cat(
        [
            torch.cdist(rows, paths).topk(NEIGHBOURS + 1, largest=False).values.mean(dim=1)
            for rows in paths.split(1024)
        ]
    )
    return np.concatenate([candidates[distances.argsort().numpy()], np.flatnonzero(~finished)])
