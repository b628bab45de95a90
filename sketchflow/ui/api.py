"""The named endpoints. Each returns {"seed": ..., "sketches": [{"svg": ..., "strokes": ...}]}."""

from typing import Any

import gradio as gr
from PIL import Image

from .studio import DRAWING, Drawn, Studio
from .uploads import read_upload


def _reply(drawn: Drawn) -> dict:
    sketches = [
        {"svg": sketch.to_svg(), "strokes": [stroke.tolist() for stroke in sketch.strokes]}
        for sketch in drawn.sketches
    ]
    return {"seed": drawn.seed, "sketches": sketches}


def _picture(file: Any) -> Image.Image:
    return read_upload(file.get("path") if isinstance(file, dict) else None)


def build(studio: Studio) -> None:
    def draw(
        prompt: str,
        count: int = 1,
        seed: int | None = None,
        sigma: float | None = None,
        gamma: float | None = None,
        guidance_scale: float | None = None,
        steps: int | None = None,
    ) -> dict:
        """Sketches of a text prompt."""
        spread = {"sigma": sigma, "gamma": gamma, "guidance_scale": guidance_scale}
        return _reply(studio.draw(prompt, count, seed, num_inference_steps=steps, **spread))

    def draw_image(image: gr.FileData, count: int = 1, seed: int | None = None) -> dict:
        """Sketches of what a picture shows."""
        return _reply(studio.draw_image(_picture(image), count, seed))

    def trace(image: gr.FileData, num_strokes: int = 32, seed: int | None = None) -> dict:
        """A sketch that follows a picture's shapes."""
        return _reply(studio.trace(_picture(image), num_strokes, seed))

    def interpolate(
        start: str | gr.FileData, end: str | gr.FileData, frames: int = 9, seed: int | None = None
    ) -> dict:
        """Frames that morph from one prompt or picture to another."""
        first, last = (side if isinstance(side, str) else _picture(side) for side in (start, end))
        return _reply(studio.interpolate(first, last, frames, seed))

    def complete(
        strokes: list[list[list[float]]], prompt: str, count: int = 1, seed: int | None = None
    ) -> dict:
        """Finishes strokes given as lists of [x, y] within [-1, 1]."""
        return _reply(studio.complete(strokes, prompt, count, seed))

    for endpoint in (draw, draw_image, trace, interpolate, complete):
        gr.api(endpoint, api_name=endpoint.__name__, **DRAWING)
