"""Random changes to the decoder's conditions."""

import torch
from torch import Generator, Tensor

from presets import Recipe
from sketchflow.decoders.base import Condition
from sketchflow.noise import gaussian, uniform


def blur_condition(exact: Condition, mean: Tensor, recipe: Recipe, rng: Generator) -> Condition:
    """An exact embedding names one drawing, which the decoder would learn by heart.

    Each part is also left out at times: both for guidance, and either so that the other suffices.
    """
    batch = len(mean)

    def chance(share: float) -> Tensor:
        return uniform(rng, batch, 1) < share

    def noise(most: float) -> Tensor:
        return most * uniform(rng, batch, 1) * gaussian(rng, *mean.shape)

    sketch = torch.lerp(exact.sketch, mean, uniform(rng, batch, 1) * chance(recipe.label_blend))
    if recipe.crosstalk:
        sketch = sketch.lerp(
            exact.sketch.roll(1, dims=0), recipe.crosstalk * uniform(rng, batch, 1)
        )
    sketch, text = sketch + noise(recipe.condition_noise), exact.text + noise(recipe.text_noise)
    kept, no_sketch = ~chance(recipe.condition_dropout), chance(recipe.sketch_dropout)
    no_text = chance(recipe.text_dropout) & ~no_sketch
    return Condition(sketch * (kept & ~no_sketch), text * (kept & ~no_text))
