"""The stroke decoder: a Transformer that denoises a token for each piece of line."""

from collections.abc import Sequence

import numpy as np
import torch
from diffusers.configuration_utils import register_to_config
from torch import Generator, Tensor, nn
from torch.nn import functional as F

from ...networks.guidance import Predict
from ...networks.layers import (
    GatedMlp,
    MaskedAttention,
    Modulation,
    feed_forward,
    normalised,
    sinusoids,
    zeroed,
)
from ...sketch.geometry import Stroke
from ..base import Brief, Canvas, Condition, Decoder
from . import canvases
from .cleanup import clean_strokes
from .packing import pack
from .pieces import MAX_PIECES, SAMPLES, to_pieces
from .planner import Planner
from .tokens import CHANNELS, from_tokens, points_of

TIME_FEATURES = 128
OCTAVES = 4
LANDMARKS = slice(None, None, (SAMPLES - 1) // 3)  # a piece's ends, and two points between
PLACE_FEATURES = 10 * (1 + 2 * OCTAVES)


def with_places(tokens: Tensor) -> Tensor:
    """Adds where each token's centre and landmarks lie, in a form that attention can compare."""
    pieces = from_tokens(tokens)
    xy = torch.cat([pieces[:, :2], points_of(pieces, LANDMARKS).flatten(1)], dim=1).clamp(-2, 2)
    rates = torch.pi / 2 * 2 ** torch.arange(OCTAVES, device=xy.device)
    angles = (xy[..., None] * rates).flatten(1)
    return torch.cat([tokens, xy, angles.sin(), angles.cos()], dim=1)


class StrokeDecoder(Decoder):
    """Reads the prompt's own embedding beside the prior's, and fills in its planner's guess.

    All blocks share one modulation, which leaves most weights for layers that run once a drawing.
    """

    encoding = "pieces-1"
    takes_detail = True
    variation_redraw, morph_redraw = 0.2, 0.03  # a little noise moves a whole stroke
    latent_shape = (MAX_PIECES, CHANNELS)

    @register_to_config
    def __init__(
        self,
        width: int = 192,
        depth: int = 6,
        heads: int = 4,
        hidden_width: int = 512,
        memory_width: int = 1280,
        planner_width: int = 4608,
        embedding_width: int = 512,
    ) -> None:
        super().__init__()
        self.time_in = feed_forward(TIME_FEATURES, width, width)
        self.memory = nn.Linear(2 * embedding_width, memory_width)
        self.subject_out = nn.Linear(memory_width, width)
        self.planner = Planner(embedding_width, planner_width)
        self.plans_in = zeroed(nn.Linear(CHANNELS + PLACE_FEATURES, width))
        self.modulation = Modulation(width, [width] * 3)
        self.tokens_in = nn.Linear(CHANNELS + PLACE_FEATURES, width)
        # Position 0 is every given piece's; the rest are for the pieces to draw, longest first.
        self.positions = nn.Parameter(0.3 * torch.randn(1 + MAX_PIECES, width))
        self.counts = nn.Parameter(0.1 * torch.randn(1 + MAX_PIECES, width))
        self.attentions = nn.ModuleList(MaskedAttention(width, heads) for _ in range(depth))
        self.mlps = nn.ModuleList(GatedMlp(width, hidden_width) for _ in range(depth))
        self.tokens_out = zeroed(nn.Linear(width, CHANNELS))

    def bind(self, condition: Condition, canvas: Canvas) -> Predict:
        dtype, present = self.memory.weight.dtype, canvas.present.nonzero(as_tuple=True)
        packing = pack(canvas.present, MAX_PIECES)
        subject = self.subject_out(F.silu(self.memory(condition.joined().to(dtype))))
        subject = subject + F.embedding(canvas.present.sum(dim=1), self.counts).to(subject.dtype)
        numbers = (~canvas.given).cumsum(dim=1) * ~canvas.given
        positions = F.embedding(numbers[present], self.positions).to(subject.dtype)
        plan = self.planner(condition, canvas)[present]
        positions = positions + self.plans_in(with_places(plan).to(dtype))

        def predict(sample: Tensor, timestep: Tensor) -> Tensor:
            time = self.time_in(sinusoids(timestep, TIME_FEATURES).to(dtype))
            context = normalised(subject + time)
            modulations = [packing.spread(m) for pair in self.modulation(context) for m in pair]
            x = self.tokens_in(with_places(sample[present].float()).to(dtype)) + positions
            x = packing.pack(x) + packing.spread(context)  # (rows, MAX_PIECES, width)
            x = packing.unpack(self.blocks(x, packing.mask, *modulations))
            return torch.zeros_like(sample).index_put(present, x.to(sample.dtype))

        return predict

    def blocks(self, x: Tensor, mask: Tensor, *modulations: Tensor) -> Tensor:
        for attention, mlp in zip(self.attentions, self.mlps, strict=True):
            x = mlp(attention(x, *modulations[:2], mask), *modulations[2:4])
        scale, shift = modulations[4:]
        return self.tokens_out(torch.addcmul(shift, normalised(x), scale))

    def compile_blocks(self) -> None:
        # Blocks of one kind share their compiled code.
        for block in (*self.attentions, *self.mlps):
            block.compile()

    @staticmethod
    def example(strokes: Sequence[Stroke]) -> np.ndarray:
        return to_pieces(strokes)

    def training_canvas(
        self, examples: Tensor, lengths: Tensor, distortion: Tensor, begun: float, rng: Generator
    ) -> Canvas:
        return canvases.for_training(examples, lengths, distortion, begun, rng)

    def extra_losses(self, condition: Condition, canvas: Canvas) -> dict[str, Tensor]:
        return self.planner.losses(condition, canvas)

    def canvas(
        self, condition: Condition, briefs: Sequence[Brief], streams: Sequence[Generator]
    ) -> Canvas:
        logits = self.planner.count_logits(self.planner.cues(condition))
        return canvases.for_drawing(logits, briefs, streams)

    def strokes(self, tokens: Tensor, given: Tensor, brief: Brief, ruled: bool) -> list[Stroke]:
        return clean_strokes(from_tokens(tokens[~given]).numpy(), brief.given, ruled)
