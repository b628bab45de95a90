"""GIFs of a sketch being drawn, and of one sketch turning into another."""

import io
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from PIL import Image

from .geometry import Stroke, beginning
from .points import from_points, to_points
from .render import Colour, render
from .style import Style

MAX_SIZE = 2048
DRAWING_FRAMES = 30
MORPH_FRAMES = 24
FRAME_MS, HOLD_MS = 70, 900


def _frames(
    inked: Sequence[tuple[Sequence[Stroke], Sequence[Colour]]], style: Style
) -> list[Image.Image]:
    if style.size > MAX_SIZE:
        raise ValueError(f"a GIF's size can be at most {MAX_SIZE}, not {style.size}")
    # One palette for all frames: up to 15 inks, each fading to white for the lines' edges.
    inks = np.unique([colour for _, colours in inked for colour in colours], axis=0)
    inks = inks[np.unique(np.linspace(0, len(inks) - 1, 15).round().astype(int))]
    shades = np.linspace(inks, 255, 16, endpoint=False).reshape(-1, 3).astype(np.uint8)
    palette = Image.new("P", (1, 1))
    # Pillow matches colours coarsely, and would otherwise take a pale shade for the paper.
    palette.putpalette(b"\xff\xff\xff" + shades[shades.min(axis=1) < 240].tobytes())
    pictures = (render(strokes, style.size, style.line_share, c) for strokes, c in inked)
    return [
        Image.fromarray(p).quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures
    ]


def _encode(frames: list[Image.Image], durations: list[int]) -> bytes:
    file = io.BytesIO()
    frames[0].save(
        file,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
        optimize=False,
    )
    return file.getvalue()


def drawing_gif(strokes: Sequence[Stroke], colours: Sequence[Colour], style: Style) -> bytes:
    stages = [list(beginning(strokes, n / DRAWING_FRAMES)) for n in range(1, DRAWING_FRAMES)]
    frames = _frames([(stage, colours) for stage in [*stages, strokes]], style)
    return _encode(frames, [FRAME_MS] * len(stages) + [HOLD_MS])


def morph_gif(drawings: Sequence[Sequence[Stroke]], style: Style) -> bytes:
    """There and back again. With few drawings, points slide from one to the next in between."""
    steps = max(1, MORPH_FRAMES // max(len(drawings) - 1, 1))
    stages = []
    for before, after in pairwise(drawings):
        a, b = to_points(before), to_points(after)
        stages.append(before)
        for share in np.arange(1, steps) / steps:
            points = a + share * (b - a)
            points[:, 2] = np.minimum(a[:, 2], b[:, 2])
            stages.append([stroke for stroke in from_points(points) if len(stroke) > 1])
    stages.append(drawings[-1])
    frames = _frames([(stage, style.colours(len(stage), given=0)) for stage in stages], style)
    one_way = [HOLD_MS // 2] + [FRAME_MS] * (len(frames) - 2)
    return _encode(frames + frames[-2:0:-1], one_way * 2)
