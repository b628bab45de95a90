"""The one sketch type: every reader yields it and every exporter takes it."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ..checks import whole_number
from ..files import write_bytes
from .geometry import Stroke, checked_strokes, fit_to_frame
from .gif import drawing_gif, morph_gif
from .json_exports import to_excalidraw, to_quickdraw
from .readers import Unreadable, read_file
from .render import Colour, render
from .style import Style
from .svg import to_svg

SUFFIXES = (".svg", ".png", ".gif", ".excalidraw", ".json", ".ndjson")


def export_suffix(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"cannot save {path.name}: the name must end in {', '.join(SUFFIXES)}")
    return path.suffix.lower()


class Sketch:
    """Strokes in drawing order: (n, 2) float arrays, x right, y down, within [-1, 1].

    Strokes that reach outside that frame, such as pixel coordinates, are fitted to it.
    The first `given` strokes are those that a person drew before the model completed them.
    """

    def __init__(
        self, strokes: Iterable[ArrayLike], prompt: str | None = None, given: int = 0
    ) -> None:
        self.strokes: list[Stroke] = checked_strokes(strokes)
        if max(np.abs(stroke).max() for stroke in self.strokes) > 1 + 1e-6:
            self.strokes = fit_to_frame(self.strokes)
        self.prompt = prompt
        self.given = whole_number("given", given, 0, len(self.strokes))

    def __repr__(self) -> str:
        return f"Sketch({len(self.strokes)} strokes, prompt={self.prompt!r})"

    def _repr_svg_(self) -> str:
        # On paper of its own, since black ink vanishes in a dark notebook.
        return self.to_svg(size=256).replace("<svg ", '<svg style="background:white" ', 1)

    @classmethod
    def load(cls, path: str | PathLike, index: int | None = None) -> "Sketch":
        """Reads any format that training reads. `index` picks from a file of many drawings."""
        start = whole_number("index", index or 0, 0, 10**9)
        with open(path, "rb") as file:
            records = list(islice(read_file(str(path), file), start, start + 2))
        if not records:
            raise ValueError(f"{path} has no drawing" + (f" at index {index}" if index else ""))
        if index is None and len(records) > 1:
            raise ValueError(f"{path} holds several drawings: choose one with index=0, 1, ...")
        if isinstance(records[0], Unreadable):
            raise ValueError(f"{path}: {records[0].reason}")
        return cls(records[0].strokes, records[0].label)

    def _colours(self, style: Style) -> list[Colour]:
        return style.colours(len(self.strokes), self.given)

    def _pixels(self, style: Style) -> np.ndarray:
        return render(self.strokes, style.size, style.line_share, self._colours(style))

    def to_image(self, size: int = Style.size, **style: Any) -> Image.Image:
        return Image.fromarray(self._pixels(Style(size, **style)))

    def to_svg(self, animated: bool = False, **style: Any) -> str:
        look = Style(**style)
        return to_svg(self.strokes, self._colours(look), look, self.prompt, self.given, animated)

    def save(self, path: str | PathLike, animated: bool = False, **style: Any) -> None:
        """The suffix picks the format. `style` is `size`, `color`, `stroke_width`, `size_mm`."""
        write_bytes(Path(path), self.to_bytes(export_suffix(Path(path)), animated, **style))

    def to_bytes(self, suffix: str, animated: bool = False, **style: Any) -> bytes:
        look = Style(**style)
        if suffix != ".svg" and look.size_mm is not None:
            raise ValueError(f"size_mm applies only to .svg files, not to {suffix}")
        if animated and suffix not in (".svg", ".gif"):
            raise ValueError(f"only .svg and .gif files can be animated, not {suffix}")
        if suffix == ".svg":
            return self.to_svg(animated, **style).encode()
        if suffix == ".png":
            pixels = cv2.cvtColor(self._pixels(look), cv2.COLOR_RGB2BGR)
            return cv2.imencode(".png", pixels)[1].tobytes()
        if suffix == ".gif":
            return drawing_gif(self.strokes, self._colours(look), look)
        if suffix == ".excalidraw":
            return to_excalidraw(self.strokes, self._colours(look), look).encode()
        if suffix in (".json", ".ndjson"):
            return to_quickdraw(self.strokes, self.prompt).encode()
        raise ValueError(f"suffix must be one of {', '.join(SUFFIXES)}, not {suffix!r}")


def save_morph(sketches: Sequence[Sketch], path: str | PathLike, **style: Any) -> None:
    """Writes a looping GIF that passes through the sketches and back."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"a morph is saved as a .gif file, not as {Path(path).name}")
    if len(sketches) < 2:
        raise ValueError("a morph needs at least two sketches")
    write_bytes(Path(path), morph_gif([sketch.strokes for sketch in sketches], Style(**style)))
