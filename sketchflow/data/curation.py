"""Which drawings are worth a small model's time: finished, clear and charming ones."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..networks.clip import ClipEncoder
from ..prompts.vocabulary import quickdraw_categories
from ..sketch.geometry import Stroke, length, simplify
from ..sketch.render import render
from .drawing import Drawing, Pool

LOGIT_SCALE = 100  # CLIP's own
MAX_EFFORT, MAX_INK = 24, 36  # strokes plus one for every BENDS corners; and their length
BENDS = 20
EFFORT_PENALTY = 0.35  # CLIP likes detail, which a small model turns into scribble
FINISHED_PERCENTILE, SCRIBBLED_PERCENTILE = 45, 20
CUTE = "a cute cartoon {}, clean line art"
SCRIBBLE, WRITING = "a messy scribble", "a handwritten word, letters and text"
DOODLE = "a simple line drawing, a doodle"
# CLIP reads, so a drawing with its own name in it would come first.
WORDIER_THAN_MOST, WRITING_PENALTY = 2.5, 15.0
WORST_NAMED = -7.0  # recognition under which an icon is taken to show something else
WORSE_THAN_BEST = 3.5
# CLIP barely notices whether these have eyes, and people notice it first.
FACES = (
    "bear, cat, cow, dog, face, frog, lion, monkey, octopus, owl, panda, pig, rabbit, raccoon, "
    "smiley face, snowman, teddy-bear, tiger"
).split(", ")
FACE_BONUS = 4.0  # times its size, since a small face is soon a blot


def effort(strokes: Sequence[Stroke]) -> float:
    return len(strokes) + sum(len(simplify(stroke, 0.015)) - 2 for stroke in strokes) / BENDS


def is_simple(strokes: Sequence[Stroke]) -> bool:
    return effort(strokes) <= MAX_EFFORT and sum(map(length, strokes)) <= MAX_INK


def _openness(strokes: Sequence[Stroke]) -> float:
    """Paper covered for each length of line. It is low where a line is gone over, or shades."""
    return float((render(strokes, 48, 1 / 24) < 128).sum()) / (sum(map(length, strokes)) + 0.1)


def finished(drawings: Sequence[Sequence[Stroke]]) -> np.ndarray:
    """Marks those of a label's drawings that have their details and no scribbled fill."""
    counts = np.array([len(strokes) for strokes in drawings])
    passes = counts >= np.percentile(counts, FINISHED_PERCENTILE, method="lower")
    passes[passes] = [is_simple(drawings[i]) for i in np.flatnonzero(passes).tolist()]
    if passes.any():
        openness = np.array([_openness(drawings[i]) for i in np.flatnonzero(passes).tolist()])
        passes[passes] = openness >= np.percentile(openness, SCRIBBLED_PERCENTILE)
    return passes


def face_size(strokes: Sequence[Stroke]) -> float:
    """The shorter side of the largest stroke that holds two eyes: small, alike and side by side."""
    low = np.array([stroke.min(axis=0) for stroke in strokes])
    high = np.array([stroke.max(axis=0) for stroke in strokes])
    centres, (widths, heights) = (low + high) / 2, (high - low).T
    sizes, sides = np.maximum(widths, heights), np.minimum(widths, heights)
    for outline in np.argsort(-sides)[: (sides > 0.4).sum()]:
        x, y = ((centres - low[outline]) / (high - low)[outline]).T
        small = (sizes < 0.33 * widths[outline]) & (widths < 2 * heights + 0.06)
        inside = small & (y > 0.12) & (y < 0.56)
        left, right = inside & (x > 0.1) & (x < 0.46), inside & (x > 0.52) & (x < 0.9)
        level = np.abs(y[left, None] - y[right]) < 0.1
        if (level & (np.abs(sizes[left, None] - sizes[right]) < 0.08)).any():
            return float(sides[outline])
    return 0.0


def recognition(embeddings: Tensor, own: Tensor, rivals: Tensor) -> Tensor:
    """The log of CLIP's belief in each drawing's `own` text, among the `rivals`."""
    logit = LOGIT_SCALE * (embeddings * own).sum(dim=-1)
    return logit - (LOGIT_SCALE * embeddings @ rivals.T).logsumexp(dim=1).maximum(logit)


class Curator:
    """Ranks drawings by their CLIP embeddings."""

    def __init__(self, clip: ClipEncoder) -> None:
        self.clip = clip

    @cached_property
    def _rivals(self) -> Tensor:
        return self.clip.encode_text([f"a drawing of a {n}" for n in quickdraw_categories()]).cpu()

    @cached_property
    def _kinds(self) -> Tensor:
        return self.clip.encode_text([SCRIBBLE, WRITING, DOODLE]).cpu()

    def charm(self, drawings: Sequence[Drawing], embeddings: Tensor, label: str) -> Tensor:
        cute = self.clip.encode_text([CUTE.format(label)])[0].cpu()
        scribble, writing, doodle = self._kinds
        looks = LOGIT_SCALE * embeddings @ (cute - (scribble + writing) / 2)
        wordiness = LOGIT_SCALE * embeddings @ (writing - doodle)
        is_written = wordiness > wordiness.median() + WORDIER_THAN_MOST
        faces = torch.tensor([face_size(d.strokes) if label in FACES else 0.0 for d in drawings])
        efforts = torch.tensor([effort(drawing.strokes) for drawing in drawings])
        return looks + FACE_BONUS * faces - EFFORT_PENALTY * efforts - WRITING_PENALTY * is_written

    def pick(self, pool: Pool, embeddings: Tensor, text: Tensor, charm: Tensor) -> Tensor:
        """Positions in the pool, best first. `text` is the label's, as "a drawing of a …"."""
        known = recognition(embeddings, text, self._rivals)
        scores = known + charm
        if pool.check_names:
            scores[(known < WORST_NAMED) | (known < known.max() - WORSE_THAN_BEST)] = -torch.inf
        best = scores.argsort(descending=True, stable=True)[: pool.keep]
        return best[scores[best].isfinite()]
