"""The web app."""

from pathlib import Path
from typing import Any

import gradio as gr
from starlette.middleware import Middleware

from ..pipeline import SketchFlowPipeline
from . import api, complete_tab, image_tab, morph_tab, text_tab
from .body_limit import BodyLimit
from .studio import MAX_UPLOAD_MB, Studio

QUEUE_SIZE = 64
KEEP_UPLOADS_SECONDS = 1800
HEADER = """<header><h1>SketchFlow</h1>
<p>Words or a photo in, a hand-drawn vector sketch out.</p></header>"""


def build(studio: Studio) -> gr.Blocks:
    cleaning = (KEEP_UPLOADS_SECONDS // 3, KEEP_UPLOADS_SECONDS)
    with gr.Blocks(title="SketchFlow", analytics_enabled=False, delete_cache=cleaning) as app:
        gr.HTML(HEADER, apply_default_css=False)
        for tab in (text_tab, image_tab, morph_tab, complete_tab):
            tab.build(studio)
        api.build(studio)
    return app.queue(max_size=QUEUE_SIZE, api_open=False)


def serve(pipe: SketchFlowPipeline | None = None, **launch_options: Any) -> gr.Blocks:
    studio = Studio(pipe or SketchFlowPipeline.from_pretrained())
    studio.warm_up()
    app = build(studio)
    # System fonts, so that the page asks no other site for anything.
    theme = gr.themes.Base(
        primary_hue="blue",
        neutral_hue="stone",
        radius_size="lg",
        font=["system-ui", "sans-serif"],
        font_mono=["ui-monospace", "monospace"],
    )
    app.launch(
        theme=theme,
        css_paths=[Path(__file__).with_name("style.css")],
        footer_links=["api"],
        max_file_size=MAX_UPLOAD_MB * 2**20,
        run_history=False,
        ssr_mode=False,
        app_kwargs={"middleware": [Middleware(BodyLimit)]},
        **launch_options,
    )
    return app
