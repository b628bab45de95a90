"""Placing a person's strokes at the head of the pen sequence, and reading back what follows."""

from collections.abc import Sequence

import numpy as np

from .sketch.cleanup import clean_strokes
from .sketch.geometry import Stroke, length
from .sketch.points import NUM_POINTS, to_points

MIN_POINTS, MAX_POINTS = 8, 176


def given_points(strokes: Sequence[Stroke], typical_ink: float) -> np.ndarray:
    """Points are evenly spaced, so the strokes get their share of a finished drawing's ink."""
    share = sum(map(length, strokes)) / typical_ink
    count = max(round(share * NUM_POINTS), 2 * len(strokes), MIN_POINTS)
    return to_points(strokes, min(count, MAX_POINTS))


def added_strokes(points: np.ndarray, given: int, ruled: bool) -> list[Stroke]:
    # From the last given point, so that a stroke which carries on leaves no gap.
    return [stroke.clip(-1, 1) for stroke in clean_strokes(points[given - 1 :], ruled)]
