"""What a prepared set's training rows have in common, and which of them make up a batch."""

from collections.abc import Mapping

import torch
from torch import Generator, Tensor

from .curation import recognition
from .prepared import DRAWING, PreparedSet

MAX_RIVAL_LABELS = 1000
BUNDLED_MIX = {"quickdraw": 0.62, "icons": 0.38}
STEEPEST = 0.9  # the most preference over the next drawing, so that no icon is shown alone
# The prior sees a label's best drawing e ** this times as often as its worst.
PRIOR_PREFERENCE = 14.0


def _ink(vertices: Tensor, counts: Tensor) -> Tensor:
    steps = vertices[:, :2].diff(dim=0).norm(dim=1) * (vertices[1:, 2] > 0)
    return torch.repeat_interleave(counts)[1:].bincount(steps, minlength=len(counts))


class Statistics:
    """One pass over the training rows. A group is one source's drawings of one label."""

    def __init__(self, data: PreparedSet) -> None:
        rows = (~data.held_out).nonzero()[:, 0]
        if not len(rows):
            raise ValueError("the data set has no drawings to train on")
        self.sources, texts = data.sources, data.phrasings[:, DRAWING]
        pairs, self.groups = (data.source_ids * len(texts) + data.label_ids).unique(
            return_inverse=True
        )
        self.group_sources, self.group_labels = pairs // len(texts), pairs % len(texts)
        self.sizes = self.groups[rows].bincount(minlength=len(pairs))
        sums, squares, scores = torch.zeros(len(pairs), texts.shape[1]), 0.0, []
        shards = self.groups.split(data.sizes), data.held_out.split(data.sizes)
        for embeddings, groups, held_out in zip(data.chunks("embedding"), *shards, strict=True):
            z, groups = embeddings[~held_out].float(), groups[~held_out]
            sums.index_add_(0, groups, z)
            squares += float(z.square().sum())
            scores.append(
                recognition(z, texts[self.group_labels[groups]], texts[:MAX_RIVAL_LABELS])
            )
        self.group_means = sums / self.sizes.clamp(min=1)[:, None]
        self.mean = sums.sum(dim=0) / len(rows)
        variance = (squares / len(rows) - float(self.mean.square().sum())) / texts.shape[1]
        self.spread = max(variance, 1e-4) ** 0.5

        self.counts = data.label_ids[rows].bincount(minlength=len(texts))
        shares = self.counts.clamp(min=1)
        self.label_means = torch.zeros_like(texts).index_add(0, self.group_labels, sums)
        self.label_means /= shares[:, None]
        ink = torch.cat(list(map(_ink, data.chunks("vertices"), data.chunks("vertex_count"))))
        total_ink = data.label_ids[rows].bincount(ink[rows], minlength=len(texts))
        self.typical_ink = (total_ink / shares).clamp(min=1)

        beliefs = self.groups[rows].bincount(torch.cat(scores).exp(), minlength=len(pairs))
        self.clarity = beliefs / self.sizes.clamp(min=1) + 0.01
        appeal = torch.cat(scores) + data.column("charm")[rows]
        best_first = rows[appeal.argsort(descending=True, stable=True)]
        self.ranked = best_first[self.groups[best_first].argsort(stable=True)]
        self.starts = self.sizes.cumsum(dim=0) - self.sizes

    def weights(self, mix: Mapping[str, float]) -> Tensor:
        """Each group's share of the batches. Without a `mix`, every drawing counts alike.

        The bundled model's sources are the exception: by size, its icons would hardly be seen.
        """
        if not mix and set(self.sources) == set(BUNDLED_MIX):
            return self._toward_clearer(self.weights(BUNDLED_MIX))
        if not mix:
            return self.sizes.double()
        if odd := set(mix) ^ set(self.sources):
            raise ValueError(
                f"--mix needs a weight for each of {', '.join(self.sources)}, "
                f"and no others: check {min(odd)!r}"
            )
        totals = self.group_sources.bincount(self.sizes.double()).clamp(min=1)
        shares = torch.tensor([mix[source] for source in self.sources]) / totals
        return self.sizes * shares[self.group_sources]

    def _toward_clearer(self, weights: Tensor) -> Tensor:
        """Each label keeps its share, but leans on the source whose drawings CLIP knows better."""
        leaning, totals = weights * self.clarity, self.group_labels.bincount
        return leaning * (totals(weights) / totals(leaning).clamp(min=1e-12))[self.group_labels]

    def draw(
        self, weights: Tensor, runs: int, size: int, preference: float, rng: Generator
    ) -> Tensor:
        """`runs` runs of `size` rows. A run shares a group, and favours its best drawings."""
        groups = torch.multinomial(weights, runs, replacement=True, generator=rng)[:, None]
        depth = torch.rand(runs, size, generator=rng)
        sizes = self.sizes[groups]
        if preference:
            slope = (STEEPEST * sizes).clamp(max=preference)
            depth = -torch.log1p(depth * (-slope).expm1()) / slope
        return self.ranked[
            self.starts[groups] + (depth * sizes).long().minimum(sizes - 1)
        ].flatten()
