"""The tracer's training set: pictures, each with the strokes that are placed on it."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from ..networks import dino
from ..sketch import pictures
from ..tracing.choice import Choice
from ..tracing.cutout import cut_out
from ..tracing.maps import picture_maps, stroke_map
from ..tracing.placement import place_strokes, split_to, to_sketch
from ..tracing.subject import find_subject
from .report import Report, example_rows
from .selection import HOLD_OUT_EVERY
from .shards import Shards, add_shard, is_prepared, preparing
from .sources import Source

STROKES = 32
SHARD_ROWS = 64


class Pairs(Shards):
    """A shard with no map of the strongest lines gets one of its own strokes."""

    def __init__(self, folder: Path, unfinished: bool = False) -> None:
        self.stroke_maps: dict[int, Tensor] = {}
        super().__init__(folder, "pairs", unfinished)

    def tensor(self, shard: int, name: str) -> Tensor:
        stored = super().tensor(shard, name)
        if name != "maps" or stored.shape[1] == 3:
            return stored
        if shard not in self.stroke_maps:
            maps = [stroke_map(curves) for curves in self.tensor(shard, "curves").numpy()]
            self.stroke_maps[shard] = torch.stack(maps)[:, None].to(stored)
        return torch.cat([stored, self.stroke_maps[shard]], dim=1)


def _pair(picture: Image.Image, key: int, device: torch.device) -> dict[str, Tensor]:
    subject = find_subject(cut_out(picture, Choice(), device), device)
    # Easier to learn in the order of placing, once round the outline, and where they were placed:
    # to a small network, the optimiser's moves are noise.
    curves = split_to(place_strokes(subject, STROKES, np.random.default_rng(0))[0], STROKES)
    return {
        "curves": torch.from_numpy(curves).float(),
        "features": subject.features.half().cpu(),
        "maps": picture_maps(subject).half(),
        "key": torch.tensor(key),
        "held_out": torch.tensor(key % HOLD_OUT_EVERY == 0),
    }


def _new_pairs(
    source: Source, known: set[int], report: Report, device: torch.device
) -> Iterator[dict[str, Tensor]]:
    for name in tqdm(source.names, source.path.name, unit="picture"):
        if not name.lower().endswith(pictures.SUFFIXES):
            report.note("other files ignored", f"{name}: it is not a picture")
            continue
        try:
            with source.open(name) as file:
                picture = pictures.read_picture_file(file, "it")
            report.counts["read"] += 1
            key = int.from_bytes(hashlib.blake2b(picture.tobytes(), digest_size=7).digest())
            if key in known:
                report.counts["already prepared"] += 1
                continue
            known.add(key)
            yield _pair(picture, key, device)
            report.counts["added"] += 1
        except ValueError as error:
            report.note("skipped", f"{name}: {error}")


def prepare_pairs(sources: Sequence[str], folder: Path, device: torch.device) -> Report:
    opened, known, report = [Source(Path(source)) for source in sources], set(), Report()
    with preparing(folder):
        if is_prepared(folder):
            earlier = Pairs(folder, unfinished=True)
            earlier.check_encoder(dino.NAME)
            known = set(earlier.keys.tolist())
        pairs = (pair for source in opened for pair in _new_pairs(source, known, report, device))
        while shard := list(islice(pairs, SHARD_ROWS)):
            tensors = {name: torch.stack([pair[name] for pair in shard]) for name in shard[0]}
            add_shard(folder, tensors, {"kind": "pairs", "encoder": dino.NAME})
        if not is_prepared(folder):
            raise ValueError(f"no picture could be traced. {report.summary(lines=1)}")
        data = Pairs(folder, unfinished=True)
        examples = data.rows("curves", example_rows(len(data))).numpy()
        report.save(folder, [to_sketch(curves) for curves in examples])
    return report
