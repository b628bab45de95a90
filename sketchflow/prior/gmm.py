"""Where the flow starts: a Gaussian about each text's embedding (Section 3.2)."""

from torch import Tensor
from torch.nn import functional as F

from .network import FlowPrior

NEIGHBOUR_TEMPERATURE = 0.02


def toward_labels(prior: FlowPrior, texts: Tensor) -> Tensor:
    """Far from every anchor, the networks see a little of many labels, and draw a muddle."""
    if not prior.config["label_pull"]:
        return texts
    anchors = prior.anchors.float()
    # All texts are alike to CLIP, until what they share is taken away.
    own, known = (F.normalize(x - prior.text_mean, dim=1) for x in (texts, anchors))
    blend = F.normalize((own @ known.T / NEIGHBOUR_TEMPERATURE).softmax(dim=1) @ anchors, dim=1)
    pulled = texts.lerp(blend, prior.config["label_pull"])
    return F.normalize(pulled, dim=1) * texts.norm(dim=1, keepdim=True)


def draw_start(prior: FlowPrior, anchors: Tensor, widths: Tensor, noise: Tensor) -> Tensor:
    """z_0 = e + w * noise, standardised. The width w is sigma, or gamma * sigma when drawing."""
    return prior.standardise_text(anchors + widths[:, None] * noise)
