"""A judge that is not CLIP: a small network trained on the data set's real drawings."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional as F

from ..data.prepared import PreparedSet
from ..files import cache_folder, replacing
from ..models.precision import fast_precision
from ..noise import seeded
from ..sketch.geometry import Stroke
from ..sketch.points import from_points
from ..sketch.render import render

SIZE = 48
MAX_DRAWINGS = 100_000
EPOCHS = 2
BATCH = 128


def _pixels(drawings: Iterable[Sequence[Stroke]]) -> Tensor:
    return 255 - torch.from_numpy(np.stack([render(d, SIZE, 1 / 18) for d in drawings]))[:, None]


def _network(classes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs, kernel in ((1, 32, 5), (32, 64, 3), (64, 128, 3), (128, 256, 3)):
        convolution = nn.Conv2d(inputs, outputs, kernel, stride=2, padding=kernel // 2)
        layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(256 * (SIZE // 16) ** 2, classes))


def _train(network: nn.Module, data: PreparedSet) -> None:
    rng, rows = seeded(0), (~data.held_out).nonzero()[:, 0]
    rows = rows[torch.randperm(len(rows), generator=rng)[:MAX_DRAWINGS]]
    pixels = _pixels(from_points(p) for p in data.rows("points", rows).float().numpy())
    steps = max(20, EPOCHS * len(rows) // BATCH)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for batch in torch.randint(len(rows), (steps, BATCH), generator=rng):
        with fast_precision(pixels.device):
            loss = F.cross_entropy(network(pixels[batch] / 255), data.label_ids[rows[batch]])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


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
            [network.eval()(b / 255).argmax(1) for b in _pixels(drawings).split(BATCH)]
        )
    return float(np.mean([data.labels[g] == name for g, name in zip(guesses, names, strict=True)]))
