"""A first guess at a drawing from its condition alone: how many pieces, and roughly where."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...networks.layers import zeroed
from ..base import Canvas, Condition
from .pieces import MAX_PIECES
from .tokens import CHANNELS

PLANNED_PIECES = 16  # the longest
CUE_GAIN = 7  # the first layer has far further to go than the second, at one learning rate
CUE_SPREAD, THRESHOLD = 2.3, 4.0  # so that few units answer any one cue
LOGIT_GAIN, COUNT_WEIGHT = 3, 0.04
RARE_COUNT = 0.03


class Planner(nn.Module):
    """One wide layer, which runs once a drawing and not once a token and step.

    The denoiser is too small to hold thousands of shapes, and learns them slowly through its
    noise. This learns the mean of each token by plain regression. It is told the number of
    pieces, which tells one design of a label from another.
    """

    def __init__(self, embedding_width: int, units: int) -> None:
        super().__init__()
        self.cues_in = nn.Linear(2 * embedding_width, units)
        self.counts_in = nn.Embedding(MAX_PIECES, units)
        self.out = zeroed(nn.Linear(units, MAX_PIECES + PLANNED_PIECES * CHANNELS))
        spread = CUE_SPREAD / CUE_GAIN
        nn.init.normal_(self.cues_in.weight, std=spread / self.cues_in.in_features**0.5)
        nn.init.constant_(self.cues_in.bias, -THRESHOLD / CUE_GAIN)
        nn.init.normal_(self.counts_in.weight, std=spread)

    def cues(self, condition: Condition) -> Tensor:
        return self.cues_in(condition.joined().to(self.out.weight.dtype))

    def _read(self, cues: Tensor, outputs: slice) -> Tensor:
        active = F.silu(CUE_GAIN * cues)
        return F.linear(active, self.out.weight[outputs], self.out.bias[outputs]).float()

    def count_logits(self, cues: Tensor) -> Tensor:
        """(batch, MAX_PIECES): the belief in one piece, two pieces and so on."""
        return LOGIT_GAIN * self._read(cues, slice(MAX_PIECES))

    def plan(self, cues: Tensor, canvas: Canvas) -> Tensor:
        """Shaped as `canvas.clean`, and zero for the tokens that have no plan."""
        counted = cues + self.counts_in(canvas.present.sum(dim=1) - 1)
        tokens = self._read(counted, slice(MAX_PIECES, None)).unflatten(1, (-1, CHANNELS))
        tokens = F.pad(tokens, (0, 0, 0, MAX_PIECES - PLANNED_PIECES))
        return tokens[:, : canvas.present.shape[1]] * _planned(canvas)[..., None]

    @torch.no_grad()
    def forward(self, condition: Condition, canvas: Canvas) -> Tensor:
        """The plan, faded where the subject is never drawn in that many pieces."""
        cues, counts = self.cues(condition), canvas.present.sum(dim=1, keepdim=True)
        belief = self.count_logits(cues).softmax(dim=1).gather(1, counts - 1)
        return self.plan(cues, canvas) * (belief / RARE_COUNT).clamp(max=1)[..., None]

    def losses(self, condition: Condition, canvas: Canvas) -> dict[str, Tensor]:
        cues, planned = self.cues(condition), _planned(canvas)
        errors = (self.plan(cues, canvas) - canvas.clean).square().mean(dim=-1)
        surprise = F.cross_entropy(self.count_logits(cues), canvas.present.sum(dim=1) - 1)
        return {
            "plan": (errors * planned).sum() / planned.sum().clamp(min=1),
            "count": COUNT_WEIGHT * surprise,
        }


def _planned(canvas: Canvas) -> Tensor:
    """A drawing that someone has begun follows their plan, not ours."""
    places = torch.arange(canvas.present.shape[1], device=canvas.present.device)
    return canvas.present & (places < PLANNED_PIECES) & ~canvas.given.any(dim=1, keepdim=True)
