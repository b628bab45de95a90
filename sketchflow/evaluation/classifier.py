"""A judge that is not CLIP: a small network trained on the data set's real drawings."""

import hashlib
from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from ..data.prepared import PreparedSet
from ..files import cache_folder, replacing
from ..models.thumbnail import BATCH, convolutions, fit, thumbnails
from ..sketch.geometry import Stroke

SIZE, LINE_WIDTH = 48, 1 / 18
MAX_DRAWINGS = 100_000
EPOCHS = 2


def _network(classes: int) -> nn.Sequential:
    layers = convolutions((1, 32, 5, 2), (32, 64, 3, 2), (64, 128, 3, 2), (128, 256, 3, 2))
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(256 * (SIZE // 16) ** 2, classes))


def _train(network: nn.Module, data: PreparedSet) -> None:
    rows = data.sample_rows(MAX_DRAWINGS)
    pixels, labels = thumbnails(data.drawings(rows), SIZE, LINE_WIDTH), data.label_ids[rows]

    def loss(batch: Tensor) -> Tensor:
        return F.cross_entropy(network(pixels[batch] / 255), labels[batch])

    fit(network, loss, len(rows), EPOCHS, "Training a classifier")


def accuracy(
    data: PreparedSet, drawings: Sequence[Sequence[Stroke]], names: Sequence[str]
) -> float:
    path = cache_folder() / "classifiers" / hashlib.sha256(data.keys.numpy().data).hexdigest()[:16]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = _network(len(data.labels))
    if not path.exists():
        _train(network, data)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            save_file(network.state_dict(), scratch)
    network.load_state_dict(load_file(path))
    with torch.no_grad():
        guesses = torch.cat(
            [
                network.eval()(b / 255).argmax(1)
                for b in thumbnails(drawings, SIZE, LINE_WIDTH).split(BATCH)
            ]
        )
    return float(np.mean([data.labels[g] == name for g, name in zip(guesses, names, strict=True)]))
