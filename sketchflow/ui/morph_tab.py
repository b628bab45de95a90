"""One thing turning into another."""

from typing import Any

import gradio as gr

from .results import Results, Shown
from .studio import MAX_FRAMES, Studio
from .uploads import picture_input, read_upload


def _end(label: str, words: str) -> list[Any]:
    text = gr.Textbox(words, label=label, max_lines=1)
    with gr.Accordion("Or a picture, in place of the words", open=False):
        return [text, picture_input(f"{label} picture", height=180)]


def build(studio: Studio) -> None:
    with gr.Tab("Interpolation"), gr.Row():
        with gr.Column(scale=2):
            ends = [*_end("From", "moon"), *_end("To", "sun")]
            frames = gr.Slider(2, MAX_FRAMES, value=9, step=1, label="Frames")
            button = gr.Button("Morph", variant="primary")
        with gr.Column(scale=3):
            results = Results("Name two things, and watch one become the other.", morph=True)

    def draw(seed: int | None, count: int, *sides: Any) -> Shown:
        start, end = (
            read_upload(path) if path else words for words, path in (sides[:2], sides[2:])
        )
        return Shown(studio.interpolate(start, end, count, seed))

    results.show_on([button.click], draw, [frames, *ends])
