"""Where the strokes start: along the outline, then on the best edges of each region."""

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.spatial import KDTree

from ..sketch.curves import bernstein, fit_curves
from ..sketch.geometry import Stroke, fit_to_frame
from ..sketch.sketch import Sketch
from .subject import Subject, sample_map, to_frame

REGIONS = 6
EVEN_SHARE = 0.3  # of the inner strokes, split evenly among the regions
DETAIL_TOLERANCE = 0.03
CROWDING = 0.035
WEAKEST = 0.25  # of the best edge's score
SPOT_SHARE = 1 / 8
# One cubic cannot be a circle, but this small loop of radius 1 reads as an eye.
LOOP = np.array([[0, -1], [3.6, 1.7], [-3.6, 1.7], [0, -1]])
STEPS = bernstein(np.linspace(0, 1, 16))


def lengths(curves: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.diff(STEPS @ curves, axis=1), axis=2).sum(axis=1)


def to_sketch(curves: np.ndarray) -> Sketch:
    return Sketch(fit_to_frame(list(bernstein(np.linspace(0, 1, 32)) @ curves)))


def _fit(lines: list[Stroke], tolerance: float) -> np.ndarray:
    return np.concatenate(fit_curves(lines, tolerance))


def fit_within(lines: list[Stroke], count: int) -> np.ndarray:
    """The closest fit that takes at most `count` curves, or else the longest of a loose one."""
    for tolerance in np.geomspace(0.01, 0.16 * (8 / count) ** 0.5, 12):
        if len(curves := _fit(lines, tolerance)) <= count:
            return curves
    return curves[np.sort(np.argsort(-lengths(curves))[:count])]


def split_to(curves: np.ndarray, count: int) -> np.ndarray:
    """Halves the longest curve, which changes no line, until there are `count`."""
    half = np.array([[8, 0, 0, 0], [4, 4, 0, 0], [2, 4, 2, 0], [1, 3, 3, 1]]) / 8
    while len(curves) < count:
        index = lengths(curves).argmax()
        halves = [half @ curves[index], half[::-1, ::-1] @ curves[index]]
        curves = np.concatenate([curves[:index], halves, curves[index + 1 :]])
    return curves


def share_out(attention: np.ndarray, count: int) -> np.ndarray:
    """Strokes for each region: a minimum for all, and the rest by attention."""
    minimum = int(EVEN_SHARE * count / len(attention) + 0.5)
    edges = np.rint(attention.cumsum() / attention.sum() * (count - minimum * len(attention)))
    return minimum + np.diff(edges, prepend=0).astype(int)


def _details(subject: Subject, count: int, total: int, rng: np.random.Generator) -> np.ndarray:
    curves = _fit(subject.details, DETAIL_TOLERANCE * min(1, (20 / count) ** 0.5))
    points = STEPS @ curves
    scores = sample_map(subject.importance, points).mean(axis=1) * lengths(curves) ** 0.6
    inside = to_frame(np.argwhere(subject.mask)[::17, ::-1].astype(float))
    centres, owners = kmeans2(inside, min(REGIONS, len(inside)), minit="++", seed=rng)
    attention = np.bincount(owners, sample_map(subject.attention, inside) + 1e-6, len(centres))
    quotas, regions = share_out(attention, count), vq(points.mean(axis=1), centres)[0]

    spots = subject.spots[: min(count, round(SPOT_SHARE * total))]
    loops = spots[:, None, :2] + spots[:, None, 2:] * LOOP
    from_spots = np.linalg.norm(points[:, :, None] - spots[:, :2], axis=-1) - spots[:, 2]
    covered = (from_spots < CROWDING).any(axis=-1)
    chosen: list[int] = []
    weakest = WEAKEST * scores.max() * min(1, 32 / total)
    while len(chosen) < count - len(loops):
        worth = scores * (1 - covered.mean(axis=1)) ** 2
        if worth.max() <= weakest:
            break
        # A region with nothing much left to draw passes its strokes on.
        best = int((worth * np.where(quotas[regions] > 0, 1, 0.5)).argmax())
        chosen.append(best)
        quotas[regions[best]] -= 1
        covered |= KDTree(points[best]).query(points)[0] < CROWDING
    return np.concatenate([loops, curves[chosen]])


def place_strokes(subject: Subject, count: int, rng: np.random.Generator) -> np.ndarray:
    if not subject.details:
        return split_to(fit_within(subject.outlines, count), count)
    outline = fit_within(subject.outlines, min(count, max(4, round(2.8 * count**0.5))))
    details = (
        _details(subject, count - len(outline), count, rng) if len(outline) < count else outline[:0]
    )
    # Strokes that found no edge worth drawing go to the outline.
    outline = fit_within(subject.outlines, count - len(details))
    return split_to(np.concatenate([outline, details]), count)


def contour_first(curves: np.ndarray, subject: Subject) -> np.ndarray:
    """Sorted so that any prefix is a coarser sketch: the outline, then by attention."""
    points = STEPS @ curves
    on_outline = KDTree(np.concatenate(subject.outlines)).query(points)[0] < 2 * CROWDING
    contour = np.where(on_outline.mean(axis=1) > 0.6, lengths(curves), 0)
    return curves[np.lexsort((-sample_map(subject.attention, points).mean(axis=1), -contour))]
