"""Words in."""

from typing import Any

import gradio as gr

from .results import PRIVATE, Results, Shown
from .studio import MAX_COUNT, MAX_STEPS, Studio

EXAMPLES = ("cat", "sailboat", "giraffe", "bicycle", "owl", "ice cream", "palm tree", "teapot")


def _settings(studio: Studio) -> list[Any]:
    defaults = studio.pipe.settings()
    with gr.Accordion("Fine control", open=False):
        count = gr.Slider(1, MAX_COUNT, value=4, step=1, label="Sketches")
        guidance = gr.Slider(
            1,
            8,
            defaults.guidance_scale,
            step=0.1,
            label="Guidance",
            info="Higher keeps closer to the prompt; lower is looser and more varied.",
        )
        steps = gr.Slider(
            1,
            MAX_STEPS,
            defaults.num_inference_steps,
            step=1,
            label="Steps",
            info="More steps take longer, and can give tidier lines.",
        )
        automatic = gr.Checkbox(True, label="Choose σ and γ to suit the prompt")
        sigma = gr.Slider(
            0.01,
            0.06,
            0.025,
            step=0.005,
            label="Reach (σ)",
            info="How wide a neighbourhood of meanings around your words to draw from.",
        )
        gamma = gr.Slider(
            0,
            1.5,
            1,
            step=0.1,
            label="Variety (γ)",
            info="0 aims at the most typical drawing; 1 at the full range that people draw.",
        )
    gr.on([sigma.input, gamma.input], None, outputs=automatic, js="() => false", **PRIVATE)
    return [count, guidance, steps, automatic, sigma, gamma]


def _keywords(guidance: float, steps: int, automatic: bool, sigma: float, gamma: float) -> dict:
    spread = {} if automatic else {"sigma": sigma, "gamma": gamma}
    return {"guidance_scale": guidance, "num_inference_steps": steps, **spread}


def build(studio: Studio) -> None:
    labels = studio.pipe.prior.labels
    examples = [label for label in EXAMPLES if label in labels] or labels[: len(EXAMPLES)]
    with gr.Tab("Text"):
        with gr.Row(elem_classes="actions"):
            prompt = gr.Textbox(examples[0], label="Prompt", container=False, scale=4, max_lines=1)
            button = gr.Button("Draw", variant="primary", min_width=100)
        with gr.Row(elem_classes="examples"):
            chips = [gr.Button(label, size="sm", min_width=0, scale=0) for label in examples]
        results = Results("Press Draw, or pick an example.")
        with results.actions:
            more = gr.Button("More like this", min_width=140)
        settings = _settings(studio)

    def draw(seed: int | None, text: str, count: int, *values: Any) -> Shown:
        drawn = studio.draw(text, count, seed, **_keywords(*values))
        return Shown(drawn, suggestions=studio.suggestions(text))

    def vary(_seed: int | None, shown: Shown | None, count: int, *values: Any) -> Shown:
        if shown is None:
            raise ValueError("draw something first")
        sketch = shown.drawn.sketches[shown.chosen]
        return Shown(studio.vary(sketch, count, **_keywords(*values)), seed_repeats=False)

    def take_suggestion(event: gr.EventData) -> str:
        return event.prompt

    for chip in chips:
        chip.click(None, chip, prompt, js="(label) => label", **PRIVATE)
        results.show_on([chip.click], draw, [chip, *settings])
    suggested = results.grid.submit(take_suggestion, outputs=prompt, **PRIVATE)
    results.show_on([button.click, prompt.submit, suggested.then], draw, [prompt, *settings])
    results.show_on([more.click], vary, [results.state, *settings])
