"""A picture to a sketch that follows its subject, by the optimiser, the network or both."""

import numpy as np
import torch
from PIL import Image

from ..checks import whole_number
from ..noise import seeded
from ..sketch.geometry import fit_to_frame
from ..sketch.hand import in_drawing_order
from ..sketch.pictures import on_white
from ..sketch.sketch import Sketch
from . import (
    MAX_STROKES,
    METHODS,
    MIN_STROKES,
    USUAL_STROKES,
    diffusion,
    optimiser,
    paper,
    placement,
)
from .choice import Choice
from .cutout import cut_out
from .fitting import Fits, closest_curves
from .maps import network_input, picture_maps
from .network import CONTROL_SCALE, Tracer
from .subject import find_subject


def _drawing(picture: Image.Image, choice: Choice, count: int | None) -> Sketch | None:
    """The picture's own lines, if it is a line drawing."""
    if (ink := paper.find_ink(np.asarray(on_white(picture.crop(choice.box))))) is None:
        return None
    if not (lines := paper.pen_lines(paper.thing_at(ink, choice.point) if choice.point else ink)):
        return None
    strokes = in_drawing_order(fit_to_frame(lines))
    if count is None:
        return Sketch(strokes)
    curves = closest_curves([Fits(stroke, count) for stroke in strokes], count)
    return placement.to_sketch(placement.split_to(curves, count))


# The optimiser needs gradients, whatever mode the caller is in.
@torch.inference_mode(False)
def trace(
    picture: Image.Image,
    choice: Choice,
    num_strokes: int | None,
    method: str,
    networks: tuple[Tracer | None, Tracer | None],
    device: torch.device,
    seed: int,
    progress: bool,
) -> Sketch:
    tracer, refiner = networks
    count = USUAL_STROKES if num_strokes is None else num_strokes
    whole_number("the number of strokes", count, MIN_STROKES, MAX_STROKES)
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if method != "optimiser" and (tracer is None or count != tracer.num_strokes):
        can = f"draws {tracer.num_strokes} strokes" if tracer else "is missing"
        raise ValueError(f"this model's tracing network {can}: use the method 'optimiser'")
    if drawing := _drawing(picture, choice, num_strokes):
        return drawing
    found = find_subject(cut_out(picture, choice, device), device, outlined=not choice.whole)
    rng, fixed = np.random.default_rng(seed), 0
    if method == "optimiser" or tracer is None:
        curves, fixed = placement.place_strokes(found, count, rng)
    else:
        seen = network_input(found.features[None], picture_maps(found)[None])
        drawn = diffusion.denoise_strokes(tracer, refiner, seen, seeded(seed))
        curves = drawn[0].cpu().numpy() / CONTROL_SCALE
    if method != "network":
        steps = optimiser.STEPS if method == "optimiser" else optimiser.POLISH_STEPS
        curves = optimiser.optimise(curves, found, rng, steps, fixed, progress)
    # Split any earlier, the parts of a straight edge would each go their own way.
    return placement.to_sketch(placement.contour_first(placement.split_to(curves, count), found))
