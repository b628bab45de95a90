"""The one sketch type: every reader yields it and every exporter takes it."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ..checks import whole_number
from ..files import write_bytes
from .curves import TOLERANCE
from .geometry import Stroke, checked_strokes, fit_to_frame
from .readers import Unreadable, read_file
from .writers import PICTURES, check_format, export_suffix
from .writers.datasets import to_quickdraw, to_stroke_3
from .writers.gif import morph_gif
from .writers.inking import Inked, Layer
from .writers.raster import to_image
from .writers.style import Style
from .writers.svg import to_svg

SMALLEST_PART = 0.02
OVERSHOOT = 2 * TOLERANCE  # an exported curve may bulge past the frame that its stroke touched


def within_frame(strokes: Sequence[Stroke], slack: float = 1e-6) -> bool:
    return bool(np.abs(np.concatenate(strokes)).max() <= 1 + slack)


class Sketch:
    """Strokes in drawing order: (n, 2) float arrays, x right, y down, within [-1, 1].

    Strokes that reach outside that frame, such as pixel coordinates, are fitted to it.
    The first `given` strokes are those that a person drew before the model completed them.
    """

    def __init__(
        self, strokes: Iterable[ArrayLike], prompt: str | None = None, given: int = 0
    ) -> None:
        self.strokes: list[Stroke] = checked_strokes(strokes)
        if not within_frame(self.strokes):
            self.strokes = fit_to_frame(self.strokes)
        self.prompt = prompt
        self.given = whole_number("given", given, 0, len(self.strokes))
        self._parts: list[Sketch] = []

    @classmethod
    def from_parts(cls, parts: Sequence["Sketch"], prompt: str | None = None) -> "Sketch":
        whole = cls([stroke for part in parts for stroke in part.strokes], prompt)
        whole._parts = list(parts)
        return whole

    @property
    def parts(self) -> list["Sketch"]:
        """Each thing of a scene or a page, in its place. A single thing is its own only part."""
        ours = (stroke for part in self._parts for stroke in part.strokes)
        pairs = zip_longest(ours, self.strokes)
        # Once `strokes` has been edited, the parts no longer describe it.
        return list(self._parts) if all(np.array_equal(a, b) for a, b in pairs) else [self]

    def __repr__(self) -> str:
        return f"Sketch({len(self.strokes)} strokes, prompt={self.prompt!r})"

    def _repr_svg_(self) -> str:
        # On paper of its own, since black ink vanishes in a dark notebook.
        return self.to_svg(size=256).replace("<svg ", '<svg style="background:white" ', 1)

    @classmethod
    def load(cls, path: str | PathLike, index: int | None = None, fit: bool = True) -> "Sketch":
        """Reads any format that training reads. `index` picks from a file of many drawings.

        The strokes are fitted to the frame or, without `fit`, stay where they are on their page.
        """
        start = whole_number("index", index or 0, 0, 10**9)
        with open(path, "rb") as file:
            records = list(islice(read_file(str(path), file, fit), start, start + 2))
        if not records:
            raise ValueError(f"{path} has no drawing" + (f" at index {index}" if index else ""))
        if index is None and len(records) > 1:
            raise ValueError(f"{path} holds several drawings: choose one with index=0, 1, ...")
        if isinstance(records[0], Unreadable):
            raise ValueError(f"{path}: {records[0].reason}")
        if not within_frame(records[0].strokes, OVERSHOOT):
            raise ValueError(
                f"{path} has strokes in the outer 5% of its page, where none can stay: "
                "leave a margin, or have them fitted to the frame"
            )
        return cls([stroke.clip(-1, 1) for stroke in records[0].strokes], records[0].label)

    def _inked(self, style: Style) -> Inked:
        if len(parts := self.parts) == 1:
            return Inked([Layer(self.prompt, self.strokes, self.given)], self.prompt, style)
        sizes = (np.ptp(np.concatenate(part.strokes), axis=0).max() / 2 for part in parts)
        layers = [
            Layer(part.prompt, part.strokes, part.given, max(size, SMALLEST_PART))
            for part, size in zip(parts, sizes, strict=True)
        ]
        return Inked(layers, self.prompt, style)

    def to_image(self, size: int | tuple[int, int] = 512, **style: Any) -> Image.Image:
        look = Style.of(size=size, **style)
        check_format(".png", False, look)
        return to_image(self._inked(look))

    def to_svg(self, animated: bool = False, **style: Any) -> str:
        look = Style.of(**style)
        return to_svg(self._inked(look), animated or look.duration is not None)

    def save(self, path: str | PathLike, animated: bool = False, **style: Any) -> None:
        """The suffix picks the format. `style` holds the fields of `Style`."""
        write_bytes(Path(path), self.to_bytes(export_suffix(Path(path)), animated, **style))

    def to_bytes(self, suffix: str, animated: bool = False, **style: Any) -> bytes:
        look = Style.of(**style)
        check_format(suffix, animated, look)
        if suffix == ".svg":
            return self.to_svg(animated, **style).encode()
        if suffix in PICTURES:
            return PICTURES[suffix](self._inked(look))
        if suffix == ".npz":
            return to_stroke_3(self.strokes)
        return to_quickdraw(self.strokes, self.prompt).encode()


class Part(Sketch):
    """One thing in a scene. `strokes` is what shows of `whole`, behind things of greater depth."""

    def __init__(
        self,
        strokes: Iterable[ArrayLike],
        prompt: str | None,
        whole: Iterable[ArrayLike],
        depth: float,
        is_written: bool,
    ) -> None:
        super().__init__(strokes, prompt)
        self.whole, self.depth, self.is_written = checked_strokes(whole), depth, is_written


def save_morph(sketches: Sequence[Sketch], path: str | PathLike, **style: Any) -> None:
    """Writes a looping GIF that passes through the sketches and back."""
    if Path(path).suffix.lower() != ".gif":
        raise ValueError(f"a morph is saved as a .gif file, not as {Path(path).name}")
    if len(sketches) < 2:
        raise ValueError("a morph needs at least two sketches")
    write_bytes(Path(path), morph_gif([sketch.strokes for sketch in sketches], Style.of(**style)))
