"""A picture in."""

import io

import gradio as gr

from ..data.pictures import on_white, squared
from ..tracing import MAX_STROKES, MIN_STROKES
from .results import PRIVATE, Results, Shown, data_url
from .studio import Studio
from .uploads import picture_input, read_upload

TRACE, IDEA = "Trace the photo", "Draw its idea"


def build(studio: Studio) -> None:
    with gr.Tab("Image"), gr.Row():
        with gr.Column(scale=2):
            upload = picture_input("Picture", height=260)
            mode = gr.Radio([TRACE, IDEA], value=TRACE, label="How", show_label=False)
            strokes = gr.Slider(MIN_STROKES, MAX_STROKES, value=32, step=1, label="Strokes")
            button = gr.Button("Sketch it", variant="primary")
        with gr.Column(scale=3):
            results = Results("Upload, paste or take a picture of one thing.")

    def draw(seed: int | None, path: str | None, how: str, count: int) -> Shown:
        picture, thumbnail = read_upload(path), io.BytesIO()
        on_white(squared(picture, 512)).save(thumbnail, "JPEG")
        drawn = (
            studio.trace(picture, count, seed)
            if how == TRACE
            else studio.draw_image(picture, 3, seed)
        )
        return Shown(drawn, photo=data_url(thumbnail.getvalue(), "image/jpeg"))

    mode.change(lambda how: gr.update(visible=how == TRACE), mode, strokes, **PRIVATE)
    results.show_on([button.click], draw, [upload, mode, strokes])
