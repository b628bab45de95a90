"""Excalidraw and QuickDraw-style JSON."""

import json
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from .geometry import Stroke
from .render import Colour, hex_code, to_canvas
from .style import Style


def to_quickdraw(strokes: Sequence[Stroke], word: str | None) -> str:
    """One line of QuickDraw's simplified format, with fractions kept."""
    drawing = [((stroke.T.astype(float) + 1) * 127.5).round(2).tolist() for stroke in strokes]
    return json.dumps({"word": word or "", "drawing": drawing}) + "\n"


def to_excalidraw(strokes: Sequence[Stroke], colours: Sequence[Colour], style: Style) -> str:
    # Named by content, so that two sketches pasted into one scene stay two groups.
    group = blake2b(np.concatenate(strokes).tobytes(), digest_size=8).hexdigest()
    elements = []
    for index, (stroke, colour) in enumerate(zip(strokes, colours, strict=True)):
        points = to_canvas(stroke.astype(float), style.size).round(2)
        if len(points) == 1:
            points = np.concatenate([points, points + [0.1, 0]])
        width, height = np.ptp(points, axis=0).round(2)
        elements.append(
            {
                "type": "line",
                "id": f"{group}-{index}",
                "groupIds": [group],
                "x": points[0, 0],
                "y": points[0, 1],
                "width": width,
                "height": height,
                "points": (points - points[0]).round(2).tolist(),
                "strokeColor": hex_code(colour),
                "strokeWidth": round(style.line_share * style.size, 2),
                "roughness": 0,
            }
        )
    scene = {"type": "excalidraw", "version": 2, "elements": elements, "appState": {}, "files": {}}
    return json.dumps(scene)
