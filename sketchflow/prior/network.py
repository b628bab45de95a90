"""The flow prior (Sections 3.2 to 3.4): from CLIP text embeddings to CLIP sketch embeddings."""

from collections.abc import Sequence

import torch
from diffusers.configuration_utils import ConfigMixin, register_to_config
from diffusers.models.modeling_utils import ModelMixin
from torch import Tensor, nn

from ..networks.layers import Mlp, Modulation, feed_forward, normalised, sinusoids, zeroed

SCALAR_FEATURES = 64


class FlowPrior(ModelMixin, ConfigMixin):
    """A velocity field on standardised embeddings, and the anchors of the labels it knows.

    Sketch embeddings vary by only about 0.02 a dimension, far from the text embeddings, so each
    end of the flow is centred on its own mean and both are divided by one spread.
    `sigma` is the GMM's width about a label, in drawing and at the middle of those in training.
    `label_pull` is how far an unknown text is moved toward the labels most like it.
    `common_labels` had so many drawings that they can be drawn more widely, at `common_gamma`.
    `weak_labels` are those that the model was found to draw badly.
    `text_condition` adds the text as an input, which only the Gaussian-prior baseline needs.
    """

    anchors: Tensor
    photo_anchors: Tensor
    typical_ink: Tensor  # the length of line in a drawing of each label
    text_mean: Tensor
    sketch_mean: Tensor
    spread: Tensor

    @register_to_config
    def __init__(
        self,
        labels: Sequence[str] = (),
        width: int = 1024,
        depth: int = 10,
        mlp_ratio: int = 1,
        condition_width: int = 512,
        embedding_width: int = 512,
        text_condition: bool = False,
        sigma: float = 0.025,
        label_pull: float = 0.0,
        weak_labels: Sequence[str] = (),
        common_labels: Sequence[str] = (),
        common_gamma: float = 1.0,
    ) -> None:
        super().__init__()
        self.labels = list(labels)
        self.register_buffer("anchors", torch.zeros(len(labels), embedding_width))
        self.register_buffer("photo_anchors", torch.zeros(len(labels), embedding_width))
        self.register_buffer("typical_ink", torch.ones(len(labels)))
        self.register_buffer("text_mean", torch.zeros(embedding_width))
        self.register_buffer("sketch_mean", torch.zeros(embedding_width))
        self.register_buffer("spread", torch.ones(1))
        self.scalars_in = feed_forward(2 * SCALAR_FEATURES, condition_width, condition_width)
        self.text_in = nn.Linear(embedding_width, condition_width) if text_condition else None
        self.state_in = nn.Linear(embedding_width, width)
        self.blocks = nn.ModuleList(Mlp(width, mlp_ratio) for _ in range(depth))
        self.modulation = Modulation(condition_width, [width] * depth)
        self.velocity_out = zeroed(nn.Linear(width, embedding_width))
        # Lets a network narrower than the embedding shrink the noise in every dimension.
        self.state_gain = zeroed(nn.Linear(condition_width, embedding_width))

    def standardise_text(self, embedding: Tensor) -> Tensor:
        return (embedding - self.text_mean) / self.spread

    def standardise_sketch(self, embedding: Tensor) -> Tensor:
        return (embedding - self.sketch_mean) / self.spread

    def to_clip(self, standardised_sketch: Tensor) -> Tensor:
        return standardised_sketch * self.spread + self.sketch_mean

    def forward(self, z: Tensor, t: Tensor, sigma: Tensor, text: Tensor | None = None) -> Tensor:
        """The velocity at states `z` (batch, 512), times `t` in [0, 1] and GMM widths `sigma`."""
        scalars = torch.stack([100 * t, 10 * sigma.log()], dim=-1)
        condition = self.scalars_in(sinusoids(scalars, SCALAR_FEATURES).flatten(-2).to(z.dtype))
        if self.text_in is not None:
            condition = condition + self.text_in(text)
        condition = normalised(condition)
        x = self.state_in(z)
        for block, modulation in zip(self.blocks, self.modulation(condition), strict=True):
            x = block(x, *modulation)
        return self.velocity_out(x) + self.state_gain(condition) * z
