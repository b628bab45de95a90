"""Fitting few cubic Béziers to polylines (Schneider's method, on all pieces at once).

Points are complex numbers here, and a piece is a range of distances along the joined strokes.
"""

from collections.abc import Sequence

import numpy as np

from .geometry import Stroke, arc_lengths, simplify

TOLERANCE = 0.012  # in frame units: a third of the default line's width
CORNER_ANGLE = np.radians(50)
TANGENT_REACH = 0.04
SAMPLES = 24
MAX_SPLITS = 16


def bernstein(t: np.ndarray) -> np.ndarray:
    """The four cubic weights at each `t`, along a new last axis."""
    s = 1 - t
    return np.stack([s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t], axis=-1)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * b.conj()).real


def slides(controls: np.ndarray, t: np.ndarray, miss: np.ndarray) -> np.ndarray:
    """Newton's step in `t`, toward the place on each curve nearest to the point that it misses."""
    a, b, c = 3 * np.diff(controls).T[..., None]
    velocity = (1 - t) ** 2 * a + 2 * t * (1 - t) * b + t**2 * c
    return _dot(miss, velocity) / (np.abs(velocity) ** 2 + 1e-9)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.abs(vectors) + 1e-12)


def _fit(
    points: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(pieces, SAMPLES) points and end tangents -> (pieces, 4) controls, and each point's error."""
    t = np.broadcast_to(np.linspace(0, 1, SAMPLES), points.shape)
    start, end = points[:, 0], points[:, -1]
    cosine = -_dot(leaving, arriving)
    for _ in range(3):
        w0, w1, w2, w3 = np.moveaxis(bernstein(t), -1, 0)
        rest = points - (w0 + w1) * start[:, None] - (w2 + w3) * end[:, None]
        aa, bb, ab = (w1 * w1).sum(1), (w2 * w2).sum(1), (w1 * w2).sum(1) * cosine
        ra, rb = _dot((w1 * rest).sum(1), leaving), -_dot((w2 * rest).sum(1), arriving)
        handles = np.stack([bb * ra - ab * rb, aa * rb - ab * ra]) / (aa * bb - ab * ab + 1e-12)
        first, second = handles.clip(spans / 20, spans) * np.stack([leaving, -arriving])
        miss = rest - w1 * first[:, None] - w2 * second[:, None]
        controls = np.stack([start, start + first, end + second, end], axis=1)
        t = (t + slides(controls, t, miss)).clip(0, 1)
    return controls, np.abs(miss)


def fit_curves(strokes: Sequence[Stroke], tolerance: float = TOLERANCE) -> list[np.ndarray]:
    """For each stroke, (segments, 4, 2) control points. Corners stay sharp."""
    if not strokes:
        return []
    outlines = [simplify(stroke, tolerance / 3).astype(np.float64) for stroke in strokes]
    # A dot needs some length, or plotters skip it.
    outlines = [o if np.ptp(o, axis=0).any() else o[0] + [[0, 0], [2e-3, 0]] for o in outlines]
    joined = np.concatenate(outlines)
    along, path = arc_lengths(joined), joined[:, 0] + 1j * joined[:, 1]
    sizes = np.array([len(outline) for outline in outlines])
    lasts = sizes.cumsum() - 1
    steps = np.diff(path)
    sharp = np.pad(np.abs(np.angle(steps[1:] * steps[:-1].conj())) > CORNER_ANGLE, 1)
    sharp[lasts] = sharp[lasts - sizes + 1] = True

    def tangents(knots: np.ndarray, reach: np.ndarray) -> np.ndarray:
        ahead, behind = (np.interp(along[knots] + r, along, path) for r in (reach, -reach))
        return _unit(ahead - np.where(sharp[knots], path[knots], behind))

    knots = np.flatnonzero(sharp)
    drawn = ~np.isin(knots[:-1], lasts)
    starts, ends = knots[:-1][drawn], knots[1:][drawn]
    fitted, positions = [], []
    for splits in range(MAX_SPLITS + 1):
        spans = along[ends] - along[starts]
        stops = np.linspace(along[starts], along[ends], SAMPLES, axis=1)
        reach = np.minimum(max(TANGENT_REACH, 3 * tolerance), spans / 3)
        leaving, arriving = tangents(starts, reach), -tangents(ends, -reach)
        controls, errors = _fit(np.interp(stops, along, path), leaving, arriving, spans)
        # Between two long straight lines, a gentle bend is kept as it is.
        straight = (errors.max(axis=1) > tolerance) & (ends - starts == 1)
        controls[straight] = np.linspace(path[starts[straight]], path[ends[straight]], 4, axis=1)
        done = (errors.max(axis=1) <= tolerance) | straight | (splits == MAX_SPLITS)
        fitted.append(controls[done])
        positions.append(starts[done])
        if done.all():
            break
        worst = stops[np.arange(len(stops)), errors.argmax(axis=1)]
        middles = np.rint(np.interp(worst, along, np.arange(len(along)))).astype(int)
        middles = middles[~done].clip(starts[~done] + 1, ends[~done] - 1)
        starts, ends = np.r_[starts[~done], middles], np.r_[middles, ends[~done]]

    firsts = np.concatenate(positions)
    curves = np.concatenate(fitted)[firsts.argsort()]
    segments = np.stack([curves.real, curves.imag], axis=-1)
    return np.split(segments, np.searchsorted(np.sort(firsts), lasts[:-1]))
