"""Network sizes and training recipes. One code path serves them all."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sketchflow.checks import known_keywords, number, whole_number
from sketchflow.data.statistics import PRIOR_PREFERENCE


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's (Appendix C), as are the networks' own."""

    decoder_kind: str = "points"
    decoder: dict[str, Any] = field(default_factory=dict)
    prior: dict[str, Any] = field(default_factory=dict)
    tracer: dict[str, Any] = field(default_factory=dict)
    sampling: dict[str, Any] = field(default_factory=dict)  # saved as the pipeline's defaults
    scheduler: dict[str, Any] = field(default_factory=lambda: {"clip_sample_range": 1.1})

    steps: int = 1_221_444
    max_epochs: int | None = None  # shortens the run on a small data set
    batch_size: int = 256  # over all processes
    pass_size: int | None = None  # the most drawings in one pass; a larger batch takes several
    adamw_rate: float = 1e-4
    adamw_betas: tuple[float, float] = (0.9, 0.999)
    muon_rate: float | None = None  # for hidden matrices; None leaves them to AdamW
    muon_momentum: float = 0.95
    weight_decay: float = 1e-3
    warmup_steps: int = 0
    decay_share: float = 0.0  # the last part of the run, over which the rate falls to zero
    average_decay: float = 0.0
    data_on_device: bool = False
    mix: dict[str, float] = field(default_factory=dict)  # a weight for each source

    noise_logits: tuple[float, float] | None = None  # mean and deviation; None is uniform
    condition_dropout: float = 0.0
    sketch_dropout: float = 0.0
    text_dropout: float = 0.0
    condition_noise: float = 0.0
    text_noise: float = 0.0
    label_blend: float = 0.0  # the share of conditions pulled toward their label's mean
    # The prior's draws are no drawing's own embedding, and for a rare word they stray.
    stranger_share: float = 0.0  # of conditions taken from another drawing of the label
    crosstalk: float = 0.0  # the most that a condition is pulled toward some other label's
    distortion: float = 0.0
    icon_distortion: float = 0.0  # for the source `icons`, to draw them as if by hand
    completion_share: float = 0.0
    # A label's drawing that CLIP knows best is seen e ** preference times as often as its worst.
    decoder_preference: float = 0.0
    prior_preference: float = 0.0
    preference_rise: float = 0.0  # the decoder's, over the run: learn from many, end on the best
    planner_frozen: bool = False  # after `--only planner`, which leaves most of the weights done

    rehearsal: float = 0.0  # the weight of keeping to the starting model on its own labels
    style_freedom: float = 0.0  # the low-noise share of the schedule that is not rehearsed

    sigma_spread: float = 0.25  # of its logarithm
    flow_time_power: float = 1.0  # above 1, more of the training goes to the start of the flow
    velocity_penalty: float = 1e-3  # the paper gives no weight
    coupling_size: int = 1  # drawings of one label that optimal transport pairs with their noise

    def changed(self, values: Mapping[str, Any], learning_rate: float | None) -> "Recipe":
        known_keywords(values, vars(self))
        for name, value in values.items():
            usual = getattr(self, name)
            if isinstance(usual, int) and not isinstance(usual, bool):
                whole_number(name, value, int(name != "warmup_steps"), 10**9)
            elif isinstance(usual, float):
                number(name, value, 0, 100)
        recipe = replace(self, **values)
        for source, weight in recipe.mix.items():
            number(f"the weight of {source}", weight, 0, 10**9)
        if not learning_rate:
            return recipe
        muon_rate = recipe.muon_rate and recipe.muon_rate * learning_rate / recipe.adamw_rate
        return replace(recipe, adamw_rate=learning_rate, muon_rate=muon_rate)


PAPER = Recipe(
    sampling={
        "num_inference_steps": 60,
        "num_prior_steps": 60,
        "guidance_scale": 1.0,
        "timestep_range": (999, 0),
    }
)

CPU = Recipe(
    decoder={
        "patch_size": 4,
        "widths": (96, 192, 256),
        "layouts": ("c", "ct", "ttt"),
        "heads": (2, 4, 4),
        "condition_width": 128,
        "coordinate_scale": 1.8,
        "pen_scale": 0.5,
    },
    prior={"width": 256, "depth": 4, "mlp_ratio": 2, "condition_width": 96},
    scheduler={"prediction_type": "v_prediction", "clip_sample_range": 1.98},
    steps=24_000,
    max_epochs=2_000,
    batch_size=256,
    adamw_rate=2e-3,
    adamw_betas=(0.9, 0.99),
    muon_rate=5e-3,
    weight_decay=0.05,
    warmup_steps=40,
    decay_share=1.0,
    average_decay=0.998,
    noise_logits=(0.05, 1.35),
    condition_dropout=0.1,
    condition_noise=0.5,
    label_blend=0.6,
    distortion=0.025,
    completion_share=0.15,
    decoder_preference=3.5,
    prior_preference=6.0,
    coupling_size=8,
)

GPU = replace(
    CPU,
    decoder=CPU.decoder
    | {"widths": (128, 256, 384), "layouts": ("c", "ctt", "ttt"), "heads": (2, 4, 6)},
    steps=60_000,
    max_epochs=600,
    batch_size=2048,
    pass_size=1024,
    warmup_steps=200,
    average_decay=0.999,
    data_on_device=True,
)

STROKES = replace(
    CPU,
    decoder_kind="strokes",
    decoder={},
    prior=CPU.prior | {"width": 384, "sigma": 0.016, "label_pull": 0.5, "common_gamma": 1.5},
    scheduler={"prediction_type": "v_prediction", "clip_sample": False},
    sampling={
        "num_inference_steps": 10,
        "num_prior_steps": 4,
        "guidance_scale": 2.0,
        "timestep_range": (970, 10),
        "mirrored": True,
    },
    steps=60_000,
    batch_size=256,
    muon_rate=6e-3,
    weight_decay=0.02,
    decay_share=0.5,
    data_on_device=True,
    noise_logits=(-0.15, 1.3),
    condition_dropout=0.07,
    sketch_dropout=0.15,
    text_dropout=0.06,
    condition_noise=1.0,
    text_noise=0.4,
    stranger_share=0.5,
    crosstalk=0.5,
    distortion=0.06,
    icon_distortion=0.07,
    completion_share=0.12,
    decoder_preference=2.0,
    preference_rise=10.0,
    prior_preference=PRIOR_PREFERENCE,
    sigma_spread=0.5,
    flow_time_power=3.0,
    coupling_size=4,
)

STROKES_GPU = replace(
    STROKES,
    steps=30_000,
    batch_size=4096,
    pass_size=4096,
    adamw_rate=1.5e-3,
    muon_rate=4e-3,
    warmup_steps=200,
    decay_share=0.7,
    average_decay=0.999,
    preference_rise=7.0,  # so long a run would learn a narrower choice by heart
)

# Its samples are cheap and its steps are not. Icons have the most designs to be told apart.
PLANNER = replace(
    STROKES,
    steps=600,
    batch_size=2048,
    adamw_rate=1.5e-3,
    muon_rate=0.025,
    muon_momentum=0.75,
    weight_decay=0.15,
    warmup_steps=5,
    decay_share=1.0,
    average_decay=0.9,
    condition_dropout=0.01,
    stranger_share=1.0,
    distortion=0.0,
    icon_distortion=0.0,
    completion_share=0.0,
    decoder_preference=9.0,
    preference_rise=0.0,
)

# People's own drawings all count alike, and small batches make the most of a short run.
FINE_TUNE = replace(
    STROKES,
    rehearsal=4.0,
    data_on_device=False,
    decay_share=1.0,
    steps=6_000,
    max_epochs=400,
    batch_size=64,
    adamw_rate=4e-4,
    muon_rate=1.5e-3,
    warmup_steps=20,
    average_decay=0.99,
    crosstalk=0.0,
    distortion=0.0,  # it would skew straight lines
    decoder_preference=0.0,
    prior_preference=0.0,
    preference_rise=0.0,
)

# The user's drawings are often shown with no label, so that their manner is not tied to one.
WHOLE_STYLE = replace(FINE_TUNE, style_freedom=0.35, condition_dropout=0.3)

TRACER = replace(
    FINE_TUNE,
    weight_decay=0.05,
    condition_dropout=0.1,
    tracer={
        "width": 128,
        "depth": 5,
        "follows_lines": True,
        "passes": 8,
        "sampled_timesteps": [49, 33, 12],
        "guidance_scale": 1.0,  # more only pushed its strokes off the lines
    },
    steps=20_000,
    max_epochs=1_000,
    batch_size=48,
    adamw_rate=1.8e-3,
    muon_rate=4.2e-3,
)

PRESETS = {
    "strokes": STROKES,
    "strokes-gpu": STROKES_GPU,
    "planner": PLANNER,
    "paper": PAPER,
    "cpu": CPU,
    "gpu": GPU,
    "fine-tune": FINE_TUNE,
    "whole-style": WHOLE_STYLE,
    "tracer": TRACER,
}
