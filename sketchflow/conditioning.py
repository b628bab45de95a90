"""Where each kind of prompt enters the flow, and how widely it samples (Appendix C.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .data.pictures import Picture, on_white, read_picture, squared
from .models.clip import IMAGE_SIZE, ClipEncoder
from .models.prior import FlowPrior
from .prompts import checked_prompt, find_label, names_an_action, subject

# (sigma, gamma)
KNOWN = (0.025, 1.0)
UNSEEN = (0.025, 0.4)
ACTION = (0.04, 0.4)
IMAGE = (0.04, 0.0)

PHOTO_TEMPERATURE = 0.005


@dataclass(frozen=True)
class Query:
    embedding: Tensor  # (512,), among CLIP's text embeddings
    sigma: float
    gamma: float
    text: str | None = None


def text_queries(prompts: Sequence[str], clip: ClipEncoder, prior: FlowPrior) -> list[Query]:
    """A known label uses its stored anchor, so it needs no CLIP."""
    texts = [checked_prompt(prompt) for prompt in prompts]
    queries = {}
    for text in dict.fromkeys(texts):
        if (index := find_label(text, prior.labels)) is not None:
            queries[text] = Query(prior.anchors[index].float(), *KNOWN, text)
    if unseen := [text for text in dict.fromkeys(texts) if text not in queries]:
        embeddings = clip.encode_text([subject(text) for text in unseen])
        for text, embedding in zip(unseen, embeddings, strict=True):
            spread = ACTION if names_an_action(text, prior.labels) else UNSEEN
            queries[text] = Query(embedding, *spread, text)
    return [queries[text] for text in texts]


def image_query(picture: Picture, clip: ClipEncoder, prior: FlowPrior) -> Query:
    """A photo's embedding lies far from any text, so it enters through the anchors it matches."""
    pixels = np.asarray(on_white(squared(read_picture(picture), IMAGE_SIZE)))
    embedding = clip.encode_pixels(pixels[None])[0]
    weights = torch.softmax(prior.photo_anchors.float() @ embedding / PHOTO_TEMPERATURE, dim=0)
    return Query(F.normalize(weights @ prior.anchors.float(), dim=0), *IMAGE)


def nearest_labels(query: Query, prior: FlowPrior, count: int) -> list[tuple[str, float]]:
    similarities, indices = (prior.anchors.float() @ query.embedding).sort(descending=True)
    return [(prior.labels[i], float(similarities[n])) for n, i in enumerate(indices[:count])]
