"""Closing the gaps that a hand, or the network, leaves where lines were meant to meet."""

from collections.abc import Sequence

import numpy as np

from .geometry import Stroke, arc_lengths, length
from .hand import is_loop

LOOP_GAP, LOOP_SHARE = 0.2, 0.13  # ends this near, and this share of the length apart, meet
REACH, REACH_SHARE = 0.06, 0.2
BEND = 0.35  # the length of line over which an end's move fades out


def move_ends(stroke: Stroke, start: np.ndarray, end: np.ndarray) -> Stroke:
    """Bends the stroke so that it begins at `start` and finishes at `end`."""
    along = arc_lengths(stroke)[:, None]
    fade = min(BEND, float(along[-1, 0])) + 1e-9
    moved = stroke + (1 - along / fade).clip(0) * (start - stroke[0])
    moved += (1 - (along[-1] - along) / fade).clip(0) * (end - stroke[-1])
    moved[0], moved[-1] = start, end
    return moved


def close_loop(stroke: Stroke) -> Stroke:
    """Joins the ends of a near loop, without the part that overshoots."""
    along = arc_lengths(stroke)
    gaps = np.hypot(*(stroke - stroke[0]).T)
    if len(stroke) < 5 or gaps[-1] >= min(LOOP_GAP, LOOP_SHARE * along[-1]) or is_loop(stroke):
        return stroke
    last = int(np.where(along > 0.75 * along[-1], gaps, np.inf).argmin())
    middle = (stroke[0] + stroke[last]) / 2
    return move_ends(stroke[: last + 1], middle, middle)


def _nearest(points: np.ndarray, lines: Stroke, allowed: np.ndarray) -> np.ndarray:
    """For each point, the nearest place on the allowed segments of `lines`."""
    start, step = lines[:-1], np.diff(lines, axis=0)
    shares = ((points[:, None] - start) * step).sum(-1) / (np.square(step).sum(-1) + 1e-12)
    places = start + shares.clip(0, 1)[..., None] * step
    apart = np.where(allowed, np.square(places - points[:, None]).sum(-1), np.inf)
    return places[np.arange(len(points)), apart.argmin(axis=1)]


def close_joints(
    strokes: Sequence[Stroke], fixed: Sequence[Stroke] = (), reach: float = REACH
) -> list[Stroke]:
    """Closes near loops, and takes each loose end to a line that it nearly touches."""
    every = [*fixed, *map(close_loop, strokes)]
    owners = np.repeat(np.arange(len(every)), list(map(len, every)))
    lines, drawn = np.concatenate(every), owners[:-1] == owners[1:]
    for index in range(len(fixed), len(every)):
        stroke, others = every[index], drawn & (owners[1:] != index)
        if len(stroke) < 2 or is_loop(stroke) or not others.any():
            continue
        ends = stroke[[0, -1]]
        places = _nearest(ends, lines, others)
        near = np.hypot(*(places - ends).T) < min(reach, REACH_SHARE * length(stroke))
        if near.any():
            every[index] = move_ends(stroke, *np.where(near[:, None], places, ends))
            lines[owners == index] = every[index]
    return every[len(fixed) :]
