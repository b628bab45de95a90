"""Spending a given number of cubic Béziers on lines, so that they miss the lines least."""

import numpy as np
from scipy.spatial import KDTree

from ..sketch.curves import bernstein, slides
from ..sketch.geometry import Stroke, arc_lengths, simplify

SAMPLES = 24
KNOT_TOLERANCE = 0.008
MAX_KNOTS, MAX_SPANNED = 160, 24
FINEST = 1e-6  # a closer fit would follow the line's own flaws
LEFT_OUT = 0.15  # a line with no curve costs as much as one that is missed by this far


def _fit(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(spans, SAMPLES) complex points -> control points and mean squared errors. Ends are kept."""
    t = np.broadcast_to(np.linspace(0, 1, SAMPLES), points.shape)
    controls = np.linspace(points[:, 0], points[:, -1], 4, axis=1)
    for _ in range(4):
        weights = bernstein(t)
        inner, miss = weights[..., 1:3], points - np.einsum("snk,sk->sn", weights, controls)
        normal = inner.transpose(0, 2, 1) @ inner + 1e-3 * np.eye(2)
        moves = np.linalg.solve(normal, np.einsum("snk,sn->sk", inner, miss)[..., None])
        controls[:, 1:3] += moves[..., 0]
        miss = miss - (inner @ moves)[..., 0]
        t = t + slides(controls, t, miss).clip(-0.05, 0.05)
        t = np.maximum.accumulate(t.clip(0, 1), axis=1)
    miss = points - np.einsum("snk,sk->sn", bernstein(t), controls)
    return np.stack([controls.real, controls.imag], axis=-1), np.square(np.abs(miss)).mean(axis=1)


def _knots(line: Stroke, most: int) -> np.ndarray:
    """The distances along the line at which a curve may end: its ends and its bends."""
    tolerance = KNOT_TOLERANCE
    while len(bends := simplify(line, tolerance)) > most:
        tolerance *= 1.4
    along = arc_lengths(line)
    inner = along[KDTree(line).query(bends[1:-1])[1]]
    return np.r_[0, np.unique(inner), along[-1]]


class Fits:
    """One line's closest chain of curves for every count up to `most`, by dynamic programming."""

    def __init__(self, line: Stroke, most: int) -> None:
        knots = _knots(line, min(MAX_KNOTS, most * MAX_SPANNED // 2))
        apart = np.arange(len(knots)) - np.arange(len(knots))[:, None]
        spans = starts, ends = np.nonzero((apart > 0) & (apart <= MAX_SPANNED))
        stops = np.linspace(knots[starts], knots[ends], SAMPLES, axis=1)
        # The best curve from each knot to each later one, and its squared distance, integrated.
        self.between, cost = np.zeros((*apart.shape, 4, 2)), np.full(apart.shape, np.inf)
        self.between[spans], errors = _fit(np.interp(stops, arc_lengths(line), line @ [1, 1j]))
        cost[spans] = errors * (knots[ends] - knots[starts])

        reached, self.before = np.r_[0, np.full(len(knots) - 1, np.inf)], []
        costs = [LEFT_OUT**2 * knots[-1] + 2 * FINEST]
        for _ in range(min(most, len(knots) - 1)):
            totals = reached[:, None] + cost
            self.before.append(totals.argmin(axis=0))
            reached = totals.min(axis=0)
            costs.append(reached[-1])
        self.costs = np.array(costs)

    def curves(self, count: int) -> np.ndarray:
        knots = [len(self.between) - 1]
        for before in self.before[:count][::-1]:
            knots.insert(0, before[knots[0]])
        return self.between[knots[:-1], knots[1:]]


def closest_curves(fits: list[Fits], most: int, price: float = FINEST) -> np.ndarray:
    """At most `most` curves for all the lines, each of which lessens the error by its `price`."""
    best, choices = np.zeros(most + 1), []
    for fit in fits:
        counts = np.arange(min(most + 1, len(fit.costs)))
        left = np.arange(most + 1)[:, None] - counts
        totals = np.where(left >= 0, best[left] + fit.costs[counts] + price * counts, np.inf)
        best = totals.min(axis=1)
        choices.append(totals.argmin(axis=1))
    curves = [np.zeros((0, 4, 2))]
    for fit, choice in zip(fits[::-1], choices[::-1], strict=True):
        curves.append(fit.curves(choice[most]))
        most -= choice[most]
    return np.concatenate(curves[::-1])
