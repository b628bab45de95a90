"""SwiftSketch's denoiser: a Transformer decoder over strokes, attending to a picture's patches."""

import torch
from diffusers.configuration_utils import ConfigMixin, register_to_config
from diffusers.models.modeling_utils import ModelMixin
from torch import Tensor, nn

from .layers import (
    Mlp,
    Modulation,
    Residual,
    SelfAttention,
    attend,
    feed_forward,
    normalised,
    sinusoids,
    zeroed,
)

GRID = 16
OCTAVES = 4
TIME_FEATURES = 64
CONTROL_SCALE = 2.0  # gives the control points about unit variance


def _places(xy: Tensor) -> Tensor:
    """(..., 2) -> (..., 4 * OCTAVES). Strokes and patches give positions in the same terms."""
    angles = (xy[..., None] * 2.0 ** torch.arange(OCTAVES, device=xy.device) * 1.5).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


class CrossAttention(Residual):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width)
        self.heads = heads
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.project = zeroed(nn.Linear(width, width, bias=False))

    def branch(self, x: Tensor, *context: Tensor) -> Tensor:
        query = self.query(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        pairs = self.key_value(*context).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return self.project(attend(query, *pairs.unbind()))


class Tracer(ModelMixin, ConfigMixin):
    """Predicts clean strokes. The refinement network is a second one, run once at t = 0."""

    @register_to_config
    def __init__(
        self,
        num_strokes: int = 32,
        width: int = 512,
        depth: int = 8,
        heads: int = 4,
        feature_width: int = 416,
    ) -> None:
        super().__init__()
        self.num_strokes = num_strokes
        self.patches_in = nn.Sequential(
            nn.Conv2d(feature_width, width, 1),
            nn.SiLU(),
            nn.Conv2d(width, width, 3, padding=1, groups=width),
        )
        self.places_in = nn.Linear(4 * OCTAVES, width)
        self.time_in = feed_forward(TIME_FEATURES, width, TIME_FEATURES)
        self.strokes_in = nn.Linear(8, width)
        self.order = nn.Parameter(0.1 * torch.randn(1, num_strokes, width))
        self.blocks = nn.ModuleList(
            block
            for _ in range(depth)
            for block in (SelfAttention(width, heads), CrossAttention(width, heads), Mlp(width, 4))
        )
        self.modulation = Modulation(TIME_FEATURES, [width] * len(self.blocks))
        self.strokes_out = zeroed(nn.Linear(width, 8))
        self.keep = zeroed(nn.Linear(TIME_FEATURES, 1))

    def encode(self, features: Tensor) -> Tensor:
        """(batch, 16, 16, feature_width), or zeros for no picture -> (batch, 256, width)."""
        centres = (torch.arange(GRID, device=features.device) + 0.5) * (2 / GRID) - 1
        places = _places(torch.cartesian_prod(centres, centres).flip(-1)).to(features.dtype)
        patches = self.patches_in(features.permute(0, 3, 1, 2)).flatten(2).mT
        return normalised(patches + self.places_in(places))

    def forward(self, sample: Tensor, timestep: Tensor, patches: Tensor) -> Tensor:
        """`sample` is (batch, strokes, 4, 2), in units of CONTROL_SCALE."""
        time = normalised(self.time_in(sinusoids(timestep, TIME_FEATURES).to(sample.dtype)))[
            :, None
        ]
        middles = _places(sample.mean(dim=2) / CONTROL_SCALE).to(sample.dtype)
        x = self.strokes_in(sample.flatten(2)) + self.places_in(middles) + self.order
        for block, modulation in zip(self.blocks, self.modulation(time), strict=True):
            x = block(x, *modulation, patches)
        return (
            self.strokes_out(normalised(x)).view(sample.shape) + self.keep(time)[..., None] * sample
        )
