"""Turning the decoder's pieces into clean strokes."""

from collections.abc import Sequence

import numpy as np

from ...sketch.geometry import Stroke, length, simplify, space_evenly
from ...sketch.joints import close_joints
from ..ruling import rule
from .pieces import from_pieces

TOLERANCE = 0.004
RULED_STEP = 0.04
REACH = 0.12  # the network misses a joint by more than a hand does


def clean_strokes(pieces: np.ndarray, given: Sequence[Stroke], ruled: bool) -> list[Stroke]:
    strokes = close_joints(from_pieces(pieces), given, REACH)
    if ruled:
        return [rule(space_evenly(s, 2 + int(length(s) / RULED_STEP))) for s in strokes]
    return [simplify(stroke, TOLERANCE) for stroke in strokes]
