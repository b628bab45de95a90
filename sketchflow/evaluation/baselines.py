"""The paper's two other ways from text to a sketch embedding. Both feed our decoder."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ..data.prepared import BARE, PreparedSet
from ..models.precision import fast_precision
from ..models.prior import FlowPrior
from ..noise import seeded

NEAREST_ANCHORS = 8
BATCH = 256
MAX_DRAWINGS = 100_000


class Baselines:
    def __init__(self, prior: FlowPrior, data: PreparedSet) -> None:
        rows = (~data.held_out).nonzero()[:, 0]
        rows = rows[:: -(-len(rows) // MAX_DRAWINGS)]
        self.prior, self.labels = prior, data.label_ids[rows].to(prior.device)
        self.sketches = prior.standardise_sketch(data.rows("embedding", rows).to(prior.device))
        self.anchors = data.phrasings[:, BARE].to(prior.device)

    def interp_clip(self, texts: Tensor) -> Tensor:
        """Affine weights that rebuild a text from its nearest anchors, on their sketch means."""
        sums = torch.zeros_like(self.anchors).index_add_(0, self.labels, self.sketches)
        means = sums / self.labels.bincount(minlength=len(sums)).clamp(min=1)[:, None]
        nearest = (texts @ self.anchors.T).topk(min(NEAREST_ANCHORS, len(sums))).indices
        offsets = self.anchors[nearest] - texts[:, None]
        gram = offsets @ offsets.mT + 1e-6 * torch.eye(nearest.shape[1], device=texts.device)
        weights = torch.linalg.solve(gram, torch.ones_like(gram[..., 0]))
        return ((weights / weights.sum(dim=1, keepdim=True))[..., None] * means[nearest]).sum(dim=1)

    def gaussian_prior(self, steps: int) -> FlowPrior:
        """A flow of our prior's size from N(0, I), with the text as a condition, as in unCLIP."""
        sizes = {
            k: self.prior.config[k] for k in ("width", "depth", "mlp_ratio", "condition_width")
        }
        with torch.random.fork_rng():
            torch.manual_seed(0)
            flow = FlowPrior(**sizes, text_condition=True).to(self.prior.device)
        optimizer = torch.optim.AdamW(flow.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
        texts, rng = self.prior.standardise_text(self.anchors), seeded(0)
        for rows in torch.randint(len(self.labels), (steps, BATCH), generator=rng):
            z1 = self.sketches[rows]
            z0, t = (
                torch.randn(z1.shape, generator=rng).to(z1),
                torch.rand(BATCH, generator=rng).to(z1),
            )
            with fast_precision(z1.device):
                v = flow(z0.lerp(z1, t[:, None]), t, torch.ones_like(t), texts[self.labels[rows]])
            F.mse_loss(v.float(), z1 - z0).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        return flow.eval().requires_grad_(False)
