"""The visitor begins, and the model finishes."""

from pathlib import Path

import gradio as gr

from .results import Results, Shown
from .studio import Studio

CANVAS = """
<svg class="paper canvas" viewBox="-1.111 -1.111 2.222 2.222" aria-label="Drawing canvas">
${value.map((stroke) => '<polyline points="' + stroke.flat().map(Number) + '"/>').join("")}
</svg>
<div class="canvas-tools">
<button class="chip" data-keep="-1">Undo</button><button class="chip" data-keep="0">Clear</button>
</div>
"""


def build(studio: Studio) -> None:
    with gr.Tab("Complete"), gr.Row():
        with gr.Column(scale=2):
            script = Path(__file__).with_name("canvas.js").read_text()
            canvas = gr.HTML([], html_template=CANVAS, js_on_load=script, apply_default_css=False)
            prompt = gr.Textbox("cat", label="What is it going to be?", max_lines=1)
            button = gr.Button("Finish my drawing", variant="primary")
        with gr.Column(scale=3):
            results = Results("Draw the first stroke or two. Yours stay orange.")

    def draw(seed: int | None, strokes: list, text: str) -> Shown:
        return Shown(studio.complete(strokes, text, 4, seed))

    results.show_on([button.click, prompt.submit], draw, [canvas, prompt])
