"""Where each kind of prompt enters the flow, and how widely it samples (Appendix C.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..checks import tensor_of
from ..networks.clip import IMAGE_SIZE, ClipEncoder
from ..prior.network import FlowPrior
from ..sketch.pictures import Picture, on_white, read_picture, squared
from .names import names_of
from .notices import Notice, Respelled, Unfamiliar, Weak
from .wording import checked_prompt, is_verb, subject

# (sigma, gamma). A known label has the prior's own sigma, and a gamma of 1 unless it is common.
UNSEEN = (0.025, 0.4)
ACTION = (0.04, 0.4)
IMAGE = (0.04, 0.0)

PHOTO_TEMPERATURE = 0.005
FAMILIAR = 0.95  # the cosine to the nearest label, above which an unknown prompt still draws well
NEIGHBOURS = 3


@dataclass(frozen=True)
class Query:
    embedding: Tensor  # (512,), among CLIP's text embeddings
    sigma: float
    gamma: float
    text: str | None = None
    label: str | None = None  # the known thing that the words name, or that the picture shows
    notices: tuple[Notice, ...] = ()


class Prompter:
    """Turns words, pictures and embeddings into queries. Known things need no CLIP."""

    def __init__(self, clip: ClipEncoder, prior: FlowPrior) -> None:
        self.clip, self.prior, self.names = clip, prior, names_of(prior.labels)
        self.anchors, self.weak = prior.anchors.float(), frozenset(prior.config["weak_labels"])
        self.common = frozenset(prior.config["common_labels"])

    def respell(self, text: str) -> tuple[str, tuple[Notice, ...]]:
        """The subject of the text with its typing errors mended, and a notice for each."""
        typed = subject(text)
        if self.names.named(typed):
            return typed, ()
        pairs = [(word, self.names.respelled(word)) for word in typed.split()]
        notices = tuple(Respelled(*pair) for pair in pairs if pair[0] != pair[1])
        return " ".join(word for _, word in pairs), notices

    def known(self, index: int, text: str, notices: tuple[Notice, ...] = ()) -> Query:
        sigma, label = self.prior.config["sigma"], self.prior.labels[index]
        if label in self.weak:
            notices += (Weak(label, self.suggestions(self.anchors[index])),)
        gamma = self.prior.config["common_gamma"] if label in self.common else 1.0
        return Query(self.anchors[index], sigma, gamma, text, label, notices)

    def texts(self, prompts: Sequence[str]) -> list[Query]:
        texts = [checked_prompt(prompt) for prompt in prompts]
        queries, unseen = {}, {}
        for text in dict.fromkeys(texts):
            if text in self.names.positions:
                queries[text] = self.known(self.names.positions[text], text)
                continue
            meant, notices = self.respell(text)
            if match := self.names.described(meant):
                queries[text] = self.known(match.index, text, notices)
            else:
                unseen[text] = meant, notices
        embeddings = (
            self.clip.encode_text([meant for meant, _ in unseen.values()]) if unseen else ()
        )
        for (text, (meant, notices)), embedding in zip(unseen.items(), embeddings, strict=True):
            nearest = self.nearest(embedding, 1)
            if nearest and (nearest[0][1] < FAMILIAR or nearest[0][0] in self.weak):
                notices += (Unfamiliar(meant, self.suggestions(embedding)),)
            spread = ACTION if any(map(is_verb, meant.split())) else UNSEEN
            queries[text] = Query(embedding, *spread, text, None, notices)
        return [queries[text] for text in texts]

    def embeddings(self, embeddings: Tensor) -> list[Query]:
        """An embedding that is a label's anchor is drawn as that label is."""
        shape = len(embeddings), self.anchors.shape[1]
        rows = tensor_of("prompt_embeds", embeddings, *shape).to(self.anchors)
        apart, nearest = torch.cdist(rows, self.anchors).min(dim=1)
        return [
            self.known(index, self.prior.labels[index]) if distance < 0.01 else Query(row, *UNSEEN)
            for row, distance, index in zip(rows, apart, nearest.tolist(), strict=True)
        ]

    def picture(self, picture: Picture) -> Query:
        """A photo's embedding lies far from any text, so it enters by the anchors it matches."""
        pixels = np.asarray(on_white(squared(read_picture(picture), IMAGE_SIZE)))
        likeness = self.prior.photo_anchors.float() @ self.clip.encode_pixels(pixels[None])[0]
        blend = F.normalize((likeness / PHOTO_TEMPERATURE).softmax(dim=0) @ self.anchors, dim=0)
        seen = self.prior.labels[int(likeness.argmax())]
        return Query(blend, *IMAGE, seen, seen)

    def suggestions(self, embedding: Tensor) -> tuple[str, ...]:
        """The nearest labels that draw well."""
        order = (self.anchors @ embedding).argsort(descending=True).tolist()
        labels = (self.prior.labels[index] for index in order)
        return tuple(islice((label for label in labels if label not in self.weak), NEIGHBOURS))

    def nearest(self, embedding: Tensor, count: int) -> list[tuple[str, float]]:
        likeness, indices = (self.anchors @ embedding).sort(descending=True)
        return [(self.prior.labels[i], float(likeness[n])) for n, i in enumerate(indices[:count])]
