"""SwiftSketch's denoiser: a Transformer decoder over strokes, attending to a picture's patches."""

from collections.abc import Sequence

import torch
from diffusers.configuration_utils import ConfigMixin, register_to_config
from diffusers.models.modeling_utils import ModelMixin
from torch import Tensor, nn
from torch.nn import functional as F

from ..networks.layers import (
    Convolution,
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
from .fields import CHANNELS, feel, line_fields
from .guides import PULLS, WALK, line_points, outline_walk, pulls
from .rasteriser import sample_curves

GRID = 16
CELL = 4  # each patch ends with this many pixels a side of each of the picture's maps
FEELERS = 6  # points along a stroke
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
    """Predicts clean strokes. The refinement network is a second one, run `passes` times at t = 0.

    Attention alone takes very long to place a stroke to the pixel, so each layer is also told
    which way the lines lie from the strokes as they stand.

    One that `follows_lines` feels only the strongest lines, from a third map, and has the guides
    of `guides.py`. The last three settings are its noise schedule's.
    """

    @register_to_config
    def __init__(
        self,
        num_strokes: int = 32,
        width: int = 512,
        depth: int = 8,
        heads: int = 4,
        feature_width: int = 416,
        follows_lines: bool = False,
        passes: int = 1,
        cosine_exponent: float = 1.0,  # SwiftSketch's 0.4 leaves too few steps for the layout
        sampled_timesteps: Sequence[int] = (49, 41, 29, 16, 4),
        guidance_scale: float = 1.5,
    ) -> None:
        super().__init__()
        self.num_strokes, self.follows_lines = num_strokes, follows_lines
        self.patches_in = nn.Linear(feature_width + follows_lines * CELL**2, width // 2)
        self.merge = nn.Linear(2 * width, width)  # four patches a token, which halves the time
        self.places_in = nn.Linear(4 * OCTAVES, width)
        self.time_in = feed_forward(TIME_FEATURES, width, TIME_FEATURES)
        self.strokes_in = nn.Linear(3 * 8, width)  # with both neighbours, whose ends it may share
        self.felt_in = nn.Linear(FEELERS * (CHANNELS + 4 * OCTAVES), width)
        if follows_lines:
            self.pulls_in = nn.Linear(FEELERS * PULLS, width, bias=False)
            self.walk_in = nn.Linear(WALK, width)
        self.order = nn.Parameter(0.1 * torch.randn(1, num_strokes, width))
        self.blocks = nn.ModuleList(
            block
            for _ in range(depth)
            for block in (SelfAttention(width, heads), CrossAttention(width, heads), Mlp(width, 4))
        )
        self.modulation = Modulation(TIME_FEATURES, [width] * len(self.blocks))
        self.strokes_out = zeroed(nn.Linear(width, 8))
        self.keep = zeroed(nn.Linear(TIME_FEATURES, 1))

    def encode(self, picture: Tensor) -> tuple[Tensor, ...]:
        """(batch, 16, 16, channels), or zeros for no picture -> what `drafts` needs of it."""
        picture = picture[..., : self.patches_in.in_features]
        centres = (torch.arange(GRID // 2, device=picture.device) + 0.5) * (4 / GRID) - 1
        places = _places(torch.cartesian_prod(centres, centres).flip(-1)).to(picture.dtype)
        fours = F.pixel_unshuffle(F.silu(self.patches_in(picture)).permute(0, 3, 1, 2), 2)
        patches = self.merge(fours.flatten(2).mT) + self.places_in(places)
        cells = picture[..., self.config["feature_width"] - 2 * CELL**2 :]
        maps = F.pixel_shuffle(cells.permute(0, 3, 1, 2), CELL)[:, [0, -1]].float()
        seen = normalised(patches), line_fields(maps).float()
        if not self.follows_lines:
            return seen
        walk = CONTROL_SCALE * outline_walk(maps[:, 0], self.num_strokes).to(picture.dtype)
        return *seen, line_points(maps), walk

    def drafts(self, sample: Tensor, timestep: Tensor, *seen: Tensor) -> list[Tensor]:
        """The clean strokes as each layer leaves them."""
        patches, fields, *guides = seen
        time = self.time_in(sinusoids(timestep, TIME_FEATURES).to(sample.dtype))
        time = normalised(time)[:, None]
        x = self.strokes_in(Convolution.windows(sample.flatten(2))) + self.order
        if self.follows_lines:
            lines, walk = guides
            x = x + self.walk_in(walk)
        drafts = [(1 + self.keep(time)[..., None].to(sample.dtype)) * sample]
        for block, modulation in zip(self.blocks, self.modulation(time), strict=True):
            if isinstance(block, SelfAttention):
                # Not detached: blind to what a draft makes later layers feel, training drifts.
                points = sample_curves(drafts[-1].float(), FEELERS) / CONTROL_SCALE
                felt = torch.cat([feel(fields, points), _places(points).flatten(2)], dim=-1)
                x = x + self.felt_in(felt.to(sample.dtype))
                if self.follows_lines:
                    x = x + self.pulls_in(pulls(lines, points).to(sample.dtype))
            x = block(x, *modulation, patches)
            if isinstance(block, Mlp):
                drafts.append(drafts[0] + self.strokes_out(normalised(x)).view(sample.shape))
        return drafts[1:]

    def forward(self, sample: Tensor, timestep: Tensor, *seen: Tensor) -> Tensor:
        return self.drafts(sample, timestep, *seen)[-1]
