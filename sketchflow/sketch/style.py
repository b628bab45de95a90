"""How a sketch is inked."""

from dataclasses import dataclass

import numpy as np
from PIL import ImageColor

from ..checks import number, whole_number
from .render import LINE_WIDTH, Colour

MAX_SIZE = 8192
MAX_SIZE_MM = 5000
ORDER = "order"  # the paper's light-to-dark blue
FIRST_BLUE, LAST_BLUE = (125, 185, 235), (10, 45, 115)
GIVEN_ORANGE = (226, 102, 36)


@dataclass(frozen=True)
class Style:
    """`stroke_width` is in pixels, or in millimetres on a page of `size_mm`."""

    size: int = 512
    color: str = "black"
    stroke_width: float | None = None
    size_mm: float | tuple[float, float] | None = None

    def __post_init__(self) -> None:
        whole_number("size", self.size, 16, MAX_SIZE)
        if self.size_mm is not None:
            for side in self.page:
                number("size_mm", side, 1, MAX_SIZE_MM)
        if self.stroke_width is not None:
            number("stroke_width", self.stroke_width, 0.01, min(self.page) / 4)
        self.colours(1, given=0)

    @property
    def page(self) -> tuple[float, float]:
        if isinstance(self.size_mm, tuple | list):
            width, height = self.size_mm
            return width, height
        side = self.size if self.size_mm is None else self.size_mm
        return side, side

    @property
    def line_share(self) -> float:
        return LINE_WIDTH if self.stroke_width is None else self.stroke_width / min(self.page)

    def colours(self, count: int, given: int) -> list[Colour]:
        """A colour a stroke. The first `given` strokes, a person's own, stand apart."""
        if self.color == ORDER:
            ends = FIRST_BLUE, LAST_BLUE
        else:
            try:
                red, green, blue, *_ = ImageColor.getrgb(str(self.color))
            except ValueError:
                raise ValueError(
                    f"color must be a name, a code such as #1a2b3c, or {ORDER!r}, "
                    f"not {self.color!r:.40}"
                ) from None
            ends = (red, green, blue), (red, green, blue)
        ramp = np.linspace(ends[1], ends[0], count - given)[::-1].round().clip(0, 255).astype(int)
        return [GIVEN_ORANGE] * given + [(r, g, b) for r, g, b in ramp.tolist()]
