"""QuickDraw's ndjson, Creative Birds and Creatures, and Excalidraw, told apart by their keys."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from ..geometry import Stroke
from .record import MEGABYTE, Record, Unreadable, read_at_most

MAX_FILE_MB = 512
MAX_LINE_MB = 8


def _quickdraw(entry: dict) -> Record:
    strokes = entry["drawing"]
    if isinstance(strokes, str):
        strokes = json.loads(strokes)
    return Record([np.column_stack([xs, ys]) for xs, ys, *_ in strokes], entry.get("word"))


def _creative(entry: dict) -> Record | Unreadable:
    if not entry.get("good_sample", True):
        return Unreadable("its authors marked it as a bad sample")
    strokes = [
        np.array([segments[0][:2], *(segment[2:4] for segment in segments)])
        for step in entry["all_strokes"]
        for segments in step
        if segments
    ]
    return Record(strokes, entry.get("description"))


def _excalidraw_stroke(element: dict) -> Stroke:
    size = np.array([element.get("width", 0), element.get("height", 0)], float)
    turn = np.linspace(0, 2 * np.pi, 65)
    outlines = {
        "rectangle": [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]],
        "diamond": [[0.5, 0], [1, 0.5], [0.5, 1], [0, 0.5], [0.5, 0]],
        "ellipse": (np.column_stack([np.cos(turn), np.sin(turn)]) + 1) / 2,
    }
    if element["type"] in outlines:
        points = size * np.array(outlines[element["type"]])
    else:
        points = np.array(element["points"], float)[:, :2]
    centre, angle = (points.min(axis=0) + points.max(axis=0)) / 2, element.get("angle", 0)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return (points - centre) @ rotation + centre + [element["x"], element["y"]]


def _excalidraw(scene: dict) -> Record:
    drawn = [
        element
        for element in scene["elements"]
        if not element.get("isDeleted")
        and (element.get("points") or element["type"] in ("rectangle", "diamond", "ellipse"))
    ]
    return Record([_excalidraw_stroke(element) for element in drawn])


def _record(entry: Any, place: str) -> Record | Unreadable:
    try:
        entry = entry.get("output", entry)
        if "drawing" in entry:
            record: Record | Unreadable = _quickdraw(entry)
        elif "all_strokes" in entry:
            record = _creative(entry)
        elif "elements" in entry:
            record = _excalidraw(entry)
        else:
            record = Unreadable("it has no 'drawing', 'all_strokes' or 'elements'")
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        record = Unreadable("it is not laid out as a drawing's strokes")
    if isinstance(record, Unreadable):
        return Unreadable(f"{place}: {record.reason}")
    record.label = str(record.label or "").strip() or None
    return record


def read_json_lines(file: IO[bytes]) -> Iterator[Record | Unreadable]:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    with io.TextIOWrapper(file, encoding) as text:
        lines = iter(lambda: text.readline(MAX_LINE_MB * MEGABYTE), "")
        for number, line in enumerate(lines, start=1):
            if len(line) == MAX_LINE_MB * MEGABYTE:
                raise ValueError(f"line {number} is longer than the limit of {MAX_LINE_MB} MB")
            if line.strip():
                try:
                    yield _record(json.loads(line), f"line {number}")
                except (ValueError, RecursionError):
                    yield Unreadable(f"line {number} is cut off, or is not JSON")


def read_json(file: IO[bytes]) -> Iterator[Record | Unreadable]:
    """One drawing, an array of them, or one a line."""
    content = read_at_most(file, MAX_FILE_MB)
    try:
        parsed = json.loads(content)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise ValueError(f"it is cut off, or is not JSON ({error})") from None
        yield from read_json_lines(io.BytesIO(content))
        return
    for number, entry in enumerate(parsed if isinstance(parsed, list) else [parsed], start=1):
        yield _record(entry, f"entry {number}")
