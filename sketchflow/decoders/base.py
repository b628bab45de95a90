"""What the pipeline and the training loop ask of a decoder, whichever it is."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from diffusers.configuration_utils import ConfigMixin
from diffusers.models.modeling_utils import ModelMixin
from torch import Generator, Tensor

from ..networks.guidance import Predict
from ..sketch.geometry import Stroke


@dataclass(frozen=True)
class Batched:
    """Tensors whose first dimension is the batch."""

    def then(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        joined: dict[str, Any] = {
            name: torch.cat([getattr(self, name), getattr(other, name)]) for name in names
        }
        return replace(self, **joined)


@dataclass(frozen=True)
class Condition(Batched):
    """Standardised embeddings, (batch, 512) each. Zeros stand for no condition."""

    sketch: Tensor
    text: Tensor

    def joined(self) -> Tensor:
        return torch.cat([self.sketch, self.text], dim=-1)

    def toward(self, other: "Condition", share: float) -> "Condition":
        return Condition(self.sketch.lerp(other.sketch, share), self.text.lerp(other.text, share))

    def blank(self) -> "Condition":
        return Condition(torch.zeros_like(self.sketch), torch.zeros_like(self.text))


@dataclass(frozen=True)
class Canvas(Batched):
    """The tokens being denoised, and what is known of them."""

    clean: Tensor  # (batch, length, channels); zeros where unknown
    present: Tensor  # (batch, length): false for padding
    given: Tensor  # (batch, length): a person's strokes, which are never noised


@dataclass(frozen=True)
class Brief:
    """What one sketch must hold, besides its subject."""

    given: Sequence[Stroke] = ()  # strokes to add to
    like: Sequence[Stroke] = ()  # a drawing to start from
    typical_ink: float = 1.0  # the length of line in a drawing of this subject
    detail: float | None = None


class Decoder(ModelMixin, ConfigMixin):
    encoding: ClassVar[str]  # names the layout of `example`, whose results are cached
    latent_shape: ClassVar[tuple[int, int]]  # of one sketch's tokens
    takes_detail: ClassVar[bool] = False
    # The shares of the schedule that are run again: for a variation, and to tidy a morph's stage.
    variation_redraw: ClassVar[float] = 0.6
    morph_redraw: ClassVar[float] = 0.2

    def bind(self, condition: Condition, canvas: Canvas) -> Predict:
        """The network as a function of sample and timestep, with all else worked out once."""
        raise NotImplementedError

    def forward(
        self, sample: Tensor, timestep: Tensor, condition: Condition, canvas: Canvas
    ) -> Tensor:
        """The noise or velocity, shaped as `canvas.clean`. `timestep` is (batch,) or (1,)."""
        return self.bind(condition, canvas)(sample, timestep)

    def compile_blocks(self) -> None:
        """Fuses the part of the network whose shapes do not depend on the data."""
        raise NotImplementedError

    @staticmethod
    def example(strokes: Sequence[Stroke]) -> np.ndarray:
        """A drawing as (length, features) numbers, before any random change."""
        raise NotImplementedError

    def training_canvas(
        self, examples: Tensor, lengths: Tensor, distortion: Tensor, begun: float, rng: Generator
    ) -> Canvas:
        """From padded examples, of which the share `begun` become completion tasks."""
        raise NotImplementedError

    def extra_losses(self, condition: Condition, canvas: Canvas) -> dict[str, Tensor]:
        return {}

    def canvas(
        self, condition: Condition, briefs: Sequence[Brief], streams: Sequence[Generator]
    ) -> Canvas:
        raise NotImplementedError

    def strokes(self, tokens: Tensor, given: Tensor, brief: Brief, ruled: bool) -> list[Stroke]:
        """One drawing's denoised tokens as clean strokes, without those that were given."""
        raise NotImplementedError
