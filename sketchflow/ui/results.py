"""What every tab ends in: a grid of sketches to choose from, and a way to take one away."""

import base64
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from ..checks import whole_number
from ..files import slug
from ..sketch.gif import morph_gif
from ..sketch.sketch import Sketch
from ..sketch.style import ORDER, Style
from .studio import DRAWING, Drawn, plain_errors

MAX_EXPORT_SIZE = 2048
MORPH = "Morph GIF"
PLOTTER = "Plotter SVG"
FORMATS = {
    "SVG": ".svg",
    "Animated SVG": ".svg",
    PLOTTER: ".svg",
    "PNG": ".png",
    "GIF": ".gif",
    "Excalidraw": ".excalidraw",
    "JSON": ".json",
}
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
SAVE_FILE = """(file) => {
    const link = document.createElement("a");
    [link.download, link.href] = file.split(" ");
    link.click();
}"""


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass
class Shown:
    """A visitor's latest result."""

    drawn: Drawn
    photo: str | None = None  # a data URL, shown beside the sketches
    suggestions: list[str] = field(default_factory=list)
    seed_repeats: bool = True
    chosen: int = 0


def _svg_url(sketch: Sketch, animated: bool, **style: Any) -> str:
    return data_url(sketch.to_svg(animated, **style).encode(), "image/svg+xml")


def _filmstrip(sketches: list[Sketch], style: dict[str, Any]) -> str:
    """The frames stacked, each visible in its turn, there and back."""
    order = [*range(len(sketches)), *range(len(sketches) - 2, 0, -1)]
    layers = "".join(
        f'<image href="{_svg_url(sketch, False, **style)}" width="1" height="1">'
        f'<animate attributeName="opacity" dur="{0.18 * len(order):.2f}s" calcMode="discrete" '
        'repeatCount="indefinite" '
        f'values="{";".join(str(int(i == index)) for i in order)}"/></image>'
        for index, sketch in enumerate(sketches)
    )
    return f'<svg class="paper morph" aria-label="The morph" viewBox="0 0 1 1">{layers}</svg>'


def _markup(shown: Shown, morph: bool, style: dict[str, Any]) -> str:
    sketches = shown.drawn.sketches
    cells = [f'<img class="paper" alt="Your picture" src="{shown.photo}">'] if shown.photo else []
    cells += [
        f'<button class="paper" data-index="{index}" '
        f'aria-pressed="{str(index == shown.chosen).lower()}">'
        f'<img alt="Sketch {index + 1}" src="{_svg_url(sketch, not morph, **style)}"></button>'
        for index, sketch in enumerate(sketches)
    ]
    notice = ""
    if shown.suggestions:
        offers = "".join(
            f'<button class="chip" data-prompt="{escape(label)}">{escape(label)}</button>'
            for label in shown.suggestions
        )
        notice = f'<p class="notice">That is far from what I learned to draw. I know {offers}</p>'
    seed = shown.drawn.seed
    reuse = (
        f'<p class="seed">Seed {seed} <button class="chip" data-seed="{seed}">Reuse</button></p>'
    )
    layout = "strip" if morph else ""
    return (
        notice
        + (_filmstrip(sketches, style) if morph else "")
        + f'<div class="sketches {layout}">{"".join(cells)}</div>'
        + (reuse if shown.seed_repeats else "")
    )


def _style(ink: str, colour: str, width: float) -> dict[str, Any]:
    if colour.startswith("rgb"):  # the picker gives fractions, which Pillow does not read
        red, green, blue, *_ = (round(float(v)) for v in colour.partition("(")[2][:-1].split(","))
        colour = f"rgb({red},{green},{blue})"
    return {"color": ORDER if ink == ORDER else colour, "stroke_width": width}


@plain_errors()
def _export(shown: Shown | None, format: str, size: int, *look: Any) -> str:
    """The file's name and content. It goes straight to the browser, so none is left to clean up."""
    if shown is None:
        raise ValueError("draw something first")
    sketch, style = shown.drawn.sketches[shown.chosen], _style(*look)
    style["stroke_width"] *= whole_number("size", size, 16, MAX_EXPORT_SIZE) / Style.size
    style["size_mm" if format == PLOTTER else "size"] = size
    if format == MORPH:
        content = morph_gif([frame.strokes for frame in shown.drawn.sketches], Style(**style))
    else:
        content = sketch.to_bytes(FORMATS[format], format == "Animated SVG", **style)
    name = slug(sketch.prompt) + FORMATS.get(format, ".gif")
    return f"{name} {data_url(content, 'application/octet-stream')}"


class Results:
    def __init__(self, hint: str, morph: bool = False) -> None:
        self.morph, self.state = morph, gr.State()
        self.grid = gr.HTML(
            f'<p class="hint">{hint}</p>',
            js_on_load=Path(__file__).with_name("results.js").read_text(),
            apply_default_css=False,
        )
        with gr.Row(elem_classes="actions") as self.actions:
            formats = [MORPH] * morph + list(FORMATS)
            format = gr.Dropdown(
                formats, label="Format", container=False, filterable=False, min_width=140
            )
            download = gr.Button("Download", min_width=120)
        with gr.Accordion("Ink, size and seed", open=False):
            with gr.Row():
                inks = [("Light to dark blue", ORDER), ("Plain ink", "plain")]
                self.look: list[Any] = [
                    gr.Radio(inks, value=ORDER, label="Ink", min_width=280),
                    gr.ColorPicker("#1c1917", label="Plain ink's colour"),
                    gr.Slider(1, 16, value=6, step=0.5, label="Line width"),
                ]
            with gr.Row():
                size = gr.Number(512, label="Size", info="Pixels, or mm for a plotter", precision=0)
                self.seed = gr.Textbox(label="Seed", info="Leave empty for new sketches each time")
        file = gr.Textbox(visible="hidden")

        exported = download.click(_export, [self.state, format, size, *self.look], file, **PRIVATE)
        exported.success(None, file, js=SAVE_FILE, **PRIVATE)
        self.grid.select(self._choose, self.state, **PRIVATE)
        self.grid.copy(self._reuse_seed, self.state, self.seed, **PRIVATE)
        restyling = [control.change for control in self.look]
        gr.on(
            restyling,
            self._restyle,
            [self.state, *self.look],
            self.grid,
            trigger_mode="always_last",
            **PRIVATE,
        )

    def show_on(self, triggers: list[Any], make: Callable[..., Shown], inputs: list[Any]) -> None:
        """`make` is called with the seed, then the inputs."""

        @plain_errors()
        def handle(
            ink: str, colour: str, width: float, seed: str, *values: Any
        ) -> tuple[Shown, str]:
            seed = (seed or "").strip()
            shown = make(int(seed) if seed.isdecimal() else seed or None, *values)
            return shown, _markup(shown, self.morph, _style(ink, colour, width))

        options = DRAWING | PRIVATE | {"show_progress": "minimal", "show_progress_on": self.grid}
        for trigger in triggers:
            trigger(handle, [*self.look, self.seed, *inputs], [self.state, self.grid], **options)

    @staticmethod
    def _choose(shown: Shown | None, event: gr.EventData) -> None:
        if shown and event.index in range(len(shown.drawn.sketches)):
            shown.chosen = int(event.index)

    @staticmethod
    def _reuse_seed(shown: Shown | None) -> str:
        gr.Info(
            "The next drawings will use this seed, until you clear it under 'Ink, size and seed'."
        )
        return str(shown.drawn.seed) if shown else ""

    @plain_errors()
    def _restyle(self, shown: Shown | None, *look: Any) -> Any:
        return _markup(shown, self.morph, _style(*look)) if shown else gr.skip()
