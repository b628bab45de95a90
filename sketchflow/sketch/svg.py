"""SVG export: one centre-line path a stroke, in drawing order, with no background."""

import re
from collections.abc import Sequence

import numpy as np
import svgwrite

from .curves import fit_curves
from .geometry import Stroke, length
from .render import Colour, hex_code, to_canvas
from .style import Style

DRAWING_SECONDS = 2.5
PEN_LIFT = 0.3  # the pause before a stroke, as the length of line that takes as long
GIVEN_TOLERANCE = 0.002  # a person's own strokes are not tidied
NOT_IN_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _path_data(curves: np.ndarray) -> str:
    template = "M%.2f %.2f" + "C%.2f %.2f %.2f %.2f %.2f %.2f" * len(curves)
    return template % (*curves[0, 0].tolist(), *curves[:, 1:].ravel().tolist())


def to_svg(
    strokes: Sequence[Stroke],
    colours: Sequence[Colour],
    style: Style,
    title: str | None,
    given: int,
    animated: bool,
) -> str:
    unit = "" if style.size_mm is None else "mm"
    # A fixed number of user units on the short side keeps two decimals precise on any page.
    side = 512
    box = np.array(style.page) * side / min(style.page)
    page = svgwrite.Drawing(
        size=[f"{extent:g}{unit}" for extent in style.page],
        viewBox=f"0 0 {box[0]:g} {box[1]:g}",
        debug=False,
    )
    if title:
        page.set_desc(title=NOT_IN_XML.sub("", title))
    pen = page.g(
        fill="none",
        stroke_width=f"{style.line_share * side:.3g}",
        stroke_linecap="round",
        stroke_linejoin="round",
    )
    page.add(pen)
    times = np.cumsum([0, *(PEN_LIFT + length(stroke) for stroke in strokes)])
    times /= times[-1]
    fitted = fit_curves(strokes[:given], GIVEN_TOLERANCE) + fit_curves(strokes[given:])
    for index, curves in enumerate(fitted):
        data = _path_data(to_canvas(curves, side) + (box - side) / 2)
        path = pen.add(page.path(data, stroke=hex_code(colours[index])))
        if animated:
            # Viewers that ignore the animation still show the whole stroke.
            path.update({"pathLength": 1, "stroke-dasharray": "1 2"})
            reveal = page.animate(
                "stroke-dashoffset",
                values="1.01;1.01;0;0",
                keyTimes=f"0;{times[index]:.4f};{times[index + 1]:.4f};1",
                dur=f"{DRAWING_SECONDS}s",
            )
            path.add(reveal)
    return page.tostring()
