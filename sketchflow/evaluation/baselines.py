"""The paper's two other ways from text to a sketch embedding. Both feed our decoder."""

import torch
from torch import Tensor

from ..data.prepared import BARE, PreparedSet
from ..data.statistics import PRIOR_PREFERENCE, Statistics
from ..networks.precision import fast_precision
from ..noise import gaussian, seeded
from ..prior.loss import flow_loss
from ..prior.network import FlowPrior

NEAREST_ANCHORS = 8
BATCH = 256


class Baselines:
    def __init__(self, prior: FlowPrior, data: PreparedSet, statistics: Statistics) -> None:
        self.prior, self.data, self.statistics = prior, data, statistics
        self.anchors = data.phrasings[:, BARE].to(prior.device)
        self.means = prior.standardise_sketch(statistics.label_means.to(prior.device))

    def interp_clip(self, texts: Tensor) -> Tensor:
        """Affine weights that rebuild a text from its nearest anchors, on their sketch means."""
        nearest = (texts @ self.anchors.T).topk(min(NEAREST_ANCHORS, len(self.anchors))).indices
        offsets = self.anchors[nearest] - texts[:, None]
        gram = offsets @ offsets.mT + 1e-6 * torch.eye(nearest.shape[1], device=texts.device)
        weights = torch.linalg.solve(gram, torch.ones_like(gram[..., 0]))
        shares = weights / weights.sum(dim=1, keepdim=True)
        return (shares[..., None] * self.means[nearest]).sum(dim=1)

    def gaussian_prior(self, steps: int) -> FlowPrior:
        """A flow of our prior's size from N(0, I), with the text as a condition, as in unCLIP.

        It mixes the sources, and favours each label's best drawings, as the `strokes` preset does.
        """
        prior, data, device = self.prior, self.data, self.prior.device
        sizes = {k: prior.config[k] for k in ("width", "depth", "mlp_ratio", "condition_width")}
        with torch.random.fork_rng():
            torch.manual_seed(0)
            flow = FlowPrior(**sizes, text_condition=True).to(device)
        optimizer = torch.optim.AdamW(flow.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
        texts, rng = prior.standardise_text(self.anchors), torch.Generator(device).manual_seed(0)
        weights = self.statistics.weights({})
        drawn = self.statistics.draw(weights, steps * BATCH, 1, PRIOR_PREFERENCE, seeded(0))
        used, positions = drawn.unique(return_inverse=True)
        sketches = data.rows("embedding", used).to(device)
        for rows, places in zip(drawn.split(BATCH), positions.split(BATCH), strict=True):
            z1, text = prior.standardise_sketch(sketches[places]), texts[data.label_ids[rows]]
            with fast_precision(device):
                loss = flow_loss(
                    flow, gaussian(rng, *z1.shape), z1, z1.new_ones(BATCH), 0, rng, text=text
                )
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        return flow.eval().requires_grad_(False)
