"""Where the strokes start: on a face's features, along the outline, then on the best edges."""

import numpy as np
from scipy.spatial import KDTree

from ..sketch.curves import bernstein
from ..sketch.geometry import fit_to_frame
from ..sketch.sketch import Sketch
from . import MIN_STROKES
from .details import CROWDING, STEPS, choose_details, lengths, part_of
from .fitting import Fits, closest_curves
from .subject import Subject, sample_map

FACE_SHARE = 0.35  # of the strokes, at most
OUTLINE_SHARE = 0.7  # of the rest, at most
OUTLINE_PRICE = 0.02  # the error that a curve must remove, times the square of the stroke count
REACH = 0.08  # a loose end this near to another line is taken to it
DENSE = bernstein(np.linspace(0, 1, 32))


def to_sketch(curves: np.ndarray) -> Sketch:
    return Sketch(fit_to_frame(list(DENSE @ curves)))


def split_to(curves: np.ndarray, count: int) -> np.ndarray:
    """Halves the longest curve, which changes no line, until there are `count`."""
    while len(curves) < count:
        index = lengths(curves).argmax()
        halves = [part_of(curves[index], 0, 0.5), part_of(curves[index], 0.5, 1)]
        curves = np.concatenate([curves[:index], halves, curves[index + 1 :]])
    return curves


def _marks(subject: Subject, count: int) -> np.ndarray:
    sizes = np.cumsum(list(map(len, subject.marks)))
    fitting = int(np.sum(sizes <= FACE_SHARE * count))
    return np.concatenate([np.zeros((0, 4, 2)), *subject.marks[:fitting]])


def joined_up(curves: np.ndarray, loose_from: int) -> np.ndarray:
    """Takes each loose end of the later curves to a line that it nearly touches."""
    curves, sizes = curves.copy(), lengths(curves)
    for index in range(loose_from, len(curves) if len(curves) > 1 else 0):
        others = np.concatenate(DENSE @ np.delete(curves, index, axis=0))
        for end, moved in ((0, slice(0, 2)), (3, slice(2, 4))):
            gaps = others - curves[index, end]
            gap = gaps[np.square(gaps).sum(axis=1).argmin()]
            if np.hypot(*gap) < min(REACH, 0.4 * sizes[index]):
                curves[index, moved] += gap * ([[1], [2 / 3]] if end == 0 else [[2 / 3], [1]])
    return curves


def place_strokes(subject: Subject, count: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """At most `count` curves, and how many at the end are a face's features, already in place."""
    marks = _marks(subject, count)
    free = count - len(marks)
    fits = [Fits(line, free) for line in subject.outlines]
    share, price = max(MIN_STROKES, round(OUTLINE_SHARE * free)), OUTLINE_PRICE / count**2
    outline = closest_curves(fits, min(free, share), price)
    details = choose_details(subject, marks, free - len(outline), rng)
    # Strokes that found no edge worth drawing go to the outline.
    outline = closest_curves(fits, free - len(details))
    if not len(outline) + len(details):
        raise ValueError("the picture has no lines to trace")
    lines = joined_up(np.concatenate([outline, details]), len(outline))
    return np.concatenate([lines, marks]), len(marks)


def contour_first(curves: np.ndarray, subject: Subject) -> np.ndarray:
    """Sorted so that any prefix is a coarser sketch: the outline, then by attention."""
    points, contour = STEPS @ curves, np.zeros(len(curves))
    if subject.outlines:
        on_outline = KDTree(np.concatenate(subject.outlines)).query(points)[0] < CROWDING
        contour = np.where(on_outline.mean(axis=1) > 0.6, lengths(curves), 0)
    return curves[np.lexsort((-sample_map(subject.attention, points).mean(axis=1), -contour))]
