"""SVG files: every visible shape's outline is a stroke, in document order."""

import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from ..geometry import Stroke
from .record import Record, read_at_most

MAX_FILE_MB = 5
CURVE_STEPS = np.linspace(0, 1, 17)
ARC_STEPS = np.linspace(0, 1, 49)


def _is_zero(value: str | None) -> bool:
    return value is not None and value.strip("0.% ") == ""


def _paints(colour: Any) -> bool:
    return colour is not None and colour.value is not None and colour.alpha > 0


def _visible_shapes(group: Any) -> Iterator[Any]:
    import svgelements

    for element in group:
        if _is_zero(element.values.get("opacity")):
            continue
        if isinstance(element, svgelements.Group | svgelements.Use):
            yield from _visible_shapes(element)
        elif (
            isinstance(element, svgelements.Shape)
            and element.values.get("visibility") not in ("hidden", "collapse")
            and (_paints(element.stroke) or _paints(element.fill))
        ):
            yield element


def _outlines(shape: Any) -> list[Stroke]:
    import svgelements

    runs: list[list[np.ndarray]] = [[]]
    for segment in shape.segments(transformed=False):
        if isinstance(segment, svgelements.Move):
            runs.append([])
        elif isinstance(segment, svgelements.Linear):
            runs[-1].append(np.array([tuple(segment.start), tuple(segment.end)], float))
        else:
            steps = ARC_STEPS if isinstance(segment, svgelements.Arc) else CURVE_STEPS
            runs[-1].append(np.array(segment.npoint(steps), float))
    # Transforming the sampled points is exact; svgelements bends arcs wrongly under skew.
    m = shape.transform
    matrix, shift = np.array([[m.a, m.b], [m.c, m.d]]), np.array([m.e, m.f], float)
    joined = (np.concatenate([run[0][:1], *(part[1:] for part in run)]) for run in runs if run)
    return [points @ matrix + shift for points in joined]


def _is_background(shape: Any, outline: list[Stroke], rest: list[Stroke], page: Any) -> bool:
    """A filled box behind everything else, with no line of its own unless it fills the page."""
    if len(outline) != 1 or not rest or not _paints(shape.fill):
        return False
    low, high, others = outline[0].min(axis=0), outline[0].max(axis=0), np.concatenate(rest)
    x, y = outline[0].T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    if area < 0.95 * np.prod(high - low):
        return False
    if (high - low >= 0.98 * np.array([page.width, page.height])).all():
        return True
    return not _paints(shape.stroke) and bool(((others >= low) & (others <= high)).all())


def read_svg(file: IO[bytes]) -> Iterator[Record]:
    import svgelements  # slow to import, and drawing never needs it

    from .svg_tree import tidy_svg

    content = read_at_most(file, MAX_FILE_MB)
    try:
        page = svgelements.SVG.parse(io.BytesIO(tidy_svg(content)), reify=False, on_error="raise")
        shapes = [(shape, _outlines(shape)) for shape in _visible_shapes(page or [])]
        while shapes:
            strokes = [stroke for _, outline in shapes[1:] for stroke in outline]
            if not _is_background(*shapes[0], strokes, page):
                break
            shapes.pop(0)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        reason = str(error) if type(error) is ValueError else ""
        raise ValueError(reason or "it has a malformed shape, length or transform") from None
    strokes = [stroke for _, outline in shapes for stroke in outline]
    if not strokes:
        raise ValueError("it has no visible paths or shapes (text and embedded pictures are not)")
    yield Record(strokes)
