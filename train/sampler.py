"""Which rows of a prepared set make up a batch."""

import torch
from torch import Generator, Tensor

from sketchflow.data.prepared import DRAWING, PreparedSet

CLIP_LOGIT_SCALE = 100
MAX_RIVAL_LABELS = 1000


def _ink(points: Tensor) -> Tensor:
    return (points[..., :2].diff(dim=1).norm(dim=-1) * (points[:, 1:, 2] > 0)).sum(dim=1)


class LabelStatistics:
    """One pass over the training rows: means, spread, and how well CLIP knows each drawing."""

    def __init__(self, data: PreparedSet) -> None:
        texts = data.phrasings[:, DRAWING]
        sums, squares, scores = torch.zeros_like(texts), 0.0, []
        sizes = (data.starts[1:] - data.starts[:-1]).tolist()
        shards = data.chunks("embedding"), data.label_ids.split(sizes), data.held_out.split(sizes)
        for embeddings, labels, held_out in zip(*shards, strict=True):
            z, labels = embeddings[~held_out].float(), labels[~held_out]
            sums.index_add_(0, labels, z)
            squares += float(z.square().sum())
            rivals = (CLIP_LOGIT_SCALE * z @ texts[:MAX_RIVAL_LABELS].T).logsumexp(dim=1)
            scores.append(CLIP_LOGIT_SCALE * (z * texts[labels]).sum(dim=1) - rivals)
        rows = (~data.held_out).nonzero()[:, 0]
        if not len(rows):
            raise ValueError("the data set has no drawings to train on")
        self.counts = data.label_ids[rows].bincount(minlength=len(texts))
        self.label_means = sums / self.counts.clamp(min=1)[:, None]
        self.mean = sums.sum(dim=0) / len(rows)
        variance = (squares / len(rows) - float(self.mean.square().sum())) / texts.shape[1]
        self.spread = max(variance, 1e-4) ** 0.5
        ink = torch.cat([_ink(points.float()) for points in data.chunks("points")])
        total_ink = data.label_ids[rows].bincount(ink[rows], minlength=len(texts))
        self.typical_ink = (total_ink / self.counts.clamp(min=1)).clamp(min=1)
        by_score = rows[torch.cat(scores).argsort(descending=True, stable=True)]
        self.ranked = by_score[data.label_ids[by_score].argsort(stable=True)]
        self.ends = self.counts.cumsum(dim=0)

    def draw(self, groups: int, size: int, preference: float, rng: Generator) -> Tensor:
        """`groups` runs of `size` rows. A run shares a label, and favours its best drawings."""
        slots = torch.randint(len(self.ranked), (groups, 1), generator=rng)
        labels = torch.searchsorted(self.ends, slots, right=True)
        depth = torch.rand(groups, size, generator=rng)
        if preference:
            depth = -torch.log1p(depth * torch.tensor(-preference).expm1()) / preference
        counts = self.counts[labels]
        ranks = (depth * counts).long().minimum(counts - 1)
        return self.ranked[self.ends[labels] - counts + ranks].flatten()
