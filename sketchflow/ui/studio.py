"""The pipeline as visitors get it, from the page or the API: seeded, limited, in plain words."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import gradio as gr
from PIL import Image

from ..checks import whole_number
from ..noise import seeded
from ..pipeline import SketchFlowPipeline
from ..prompts import find_label
from ..sketch.geometry import checked_strokes
from ..sketch.sketch import Sketch

MAX_UPLOAD_MB = 40
MAX_COUNT = 16
MAX_FRAMES = 24
MAX_STEPS = 60
MAX_CANVAS_STROKES = 80
MAX_CANVAS_POINTS = 10_000
MAX_SEED = 2**32 - 1
FAMILIAR = 0.93  # cosine to the nearest label

# One drawing at a time: each already uses every core.
DRAWING: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}


@dataclass
class Drawn:
    sketches: list[Sketch]
    seed: int


@contextmanager
def plain_errors() -> Iterator[None]:
    """Gradio hides the text of any exception but its own."""
    try:
        yield
    except (ValueError, OSError) as error:
        # Gradio shows errors as HTML, and they can quote a visitor's text.
        text = str(error).replace("<", "‹").replace(">", "›")
        raise gr.Error(f"{text[0].upper()}{text[1:]}.", print_exception=False) from None


class Studio:
    def __init__(self, pipe: SketchFlowPipeline) -> None:
        self.pipe = pipe
        pipe.set_progress_bar_config(disable=True)

    def warm_up(self) -> None:
        """Loads everything before the first visitor."""
        self.pipe(self.pipe.prior.labels[0])
        try:
            self.pipe("something it does not know")
            self.pipe(image=Image.radial_gradient("L"))
            self.pipe.trace(Image.radial_gradient("L"), num_strokes=4)
        except OSError as error:
            logging.warning("Only known categories will work, as a download failed: %s", error)

    def _run(self, method: Any, seed: int | None, *arguments: Any, **settings: Any) -> Drawn:
        seed = secrets.randbelow(10**6) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
        if settings.get("num_inference_steps") is not None:
            whole_number("steps", settings["num_inference_steps"], 1, MAX_STEPS)
        return Drawn(method(*arguments, generator=seeded(seed), **settings).sketches, seed)

    @plain_errors()
    def draw(self, prompt: str, count: int, seed: int | None, **settings: Any) -> Drawn:
        if not isinstance(prompt, str):
            raise ValueError("say in words what to draw")
        return self._run(self.pipe, seed, prompt, None, _count(count), **settings)

    @plain_errors()
    def vary(self, sketch: Sketch, count: int, **settings: Any) -> Drawn:
        drawn = self._run(
            self.pipe.vary, None, sketch, sketch.prompt, max(1, _count(count) - 1), **settings
        )
        return Drawn([sketch, *drawn.sketches], drawn.seed)

    @plain_errors()
    def draw_image(self, picture: Image.Image, count: int, seed: int | None) -> Drawn:
        return self._run(self.pipe, seed, None, picture, _count(count))

    @plain_errors()
    def trace(self, picture: Image.Image, strokes: int, seed: int | None) -> Drawn:
        return self._run(self.pipe.trace, seed, picture, strokes)

    @plain_errors()
    def interpolate(
        self, start: str | Image.Image, end: str | Image.Image, frames: int, seed: int | None
    ) -> Drawn:
        if not all(isinstance(side, str | Image.Image) for side in (start, end)):
            raise ValueError("each end must be words or an uploaded picture")
        frames = whole_number("the number of frames", frames, 2, MAX_FRAMES)
        return self._run(self.pipe.interpolate, seed, start, end, frames)

    @plain_errors()
    def complete(self, strokes: list, prompt: str, count: int, seed: int | None) -> Drawn:
        if not strokes:
            raise ValueError("draw a stroke or two on the canvas first")
        given = checked_strokes(strokes)
        if len(given) > MAX_CANVAS_STROKES or sum(map(len, given)) > MAX_CANVAS_POINTS:
            raise ValueError(
                f"the canvas takes at most {MAX_CANVAS_STROKES} strokes "
                f"and {MAX_CANVAS_POINTS:,} points"
            )
        return self._run(self.pipe.complete, seed, Sketch(given), prompt, _count(count))

    def suggestions(self, prompt: str) -> list[str]:
        """The nearest categories, if the prompt is far from all of them."""
        if find_label(prompt, self.pipe.prior.labels) is not None:
            return []
        nearest = self.pipe.nearest_categories(prompt)
        return [label for label, _ in nearest] if nearest[0][1] < FAMILIAR else []


def _count(count: int) -> int:
    return whole_number("the number of sketches", count, 1, MAX_COUNT)
