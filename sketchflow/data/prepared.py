"""The prepared data set: a folder of safetensors shards. `docs/training.md` gives the format."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from ..files import replacing
from ..noise import seeded
from ..sketch.geometry import Stroke
from ..sketch.points import from_points, to_points
from .drawing import Drawing

FORMAT_VERSION = "1"
SHARD_PATTERN = "shard-*.safetensors"

# How each label is put to CLIP: as the prior's anchor, to match photos, and to rank drawings.
PHRASINGS = ("{}", "a photo of a {}", "a drawing of a {}")
BARE, PHOTO, DRAWING = range(len(PHRASINGS))


def is_prepared(path: Path) -> bool:
    return any(path.glob(SHARD_PATTERN))


def write_shard(folder: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Numbered to keep the order, and tagged so that two runs at once cannot take one name.
    number, tag = len(list(folder.glob(SHARD_PATTERN))), int(tensors["key"].sum()) % 2**32
    with replacing(folder / f"shard-{number:06}-{tag:08x}.safetensors") as scratch:
        save_file(tensors, scratch, {"format_version": FORMAT_VERSION, **metadata})


def write_drawings(
    folder: Path,
    drawings: Sequence[Drawing],
    embeddings: Tensor,
    phrasings: dict[str, Tensor],
    encoder: str,
    estimated: bool = False,
) -> None:
    positions = {label: i for i, label in enumerate(dict.fromkeys(d.label for d in drawings))}
    # Evaluation scores real drawings as they were drawn, not as resampled.
    originals = [d.strokes if d.held_out else [] for d in drawings]
    vertices = [
        np.column_stack([stroke, np.where(np.arange(len(stroke)), 1, -1)])
        for strokes in originals
        for stroke in strokes
    ]
    tensors = {
        "points": torch.from_numpy(np.stack([to_points(d.strokes) for d in drawings])).half(),
        "embedding": embeddings.half().cpu(),
        "label": torch.tensor([positions[d.label] for d in drawings], dtype=torch.int32),
        "held_out": torch.tensor([d.held_out for d in drawings]),
        "key": torch.tensor([d.key for d in drawings]),
        "vertices": torch.from_numpy(np.concatenate([np.zeros((0, 3)), *vertices])).float(),
        "vertex_count": torch.tensor([sum(map(len, s)) for s in originals], dtype=torch.int32),
        "phrasings": torch.stack([phrasings[label] for label in positions]).half().cpu(),
    }
    metadata = {"kind": "drawings", "encoder": encoder, "labels": json.dumps(list(positions))}
    write_shard(folder, tensors, metadata | {"estimated": json.dumps(estimated)})


class Shards:
    """Rows read from disk on demand, so memory does not grow with the drawings."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.paths = sorted(folder.glob(SHARD_PATTERN))
        if not self.paths:
            raise ValueError(f"{folder} is not a prepared data set: it has no {SHARD_PATTERN}")
        self.metadata = [self._check(path, kind) for path in self.paths]
        self.encoder = self.metadata[0]["encoder"]
        if any(metadata["encoder"] != self.encoder for metadata in self.metadata):
            raise ValueError(f"{folder} mixes shards that were made with different encoders")
        keys = [chunk.clone() for chunk in self.chunks("key")]
        self.keys = torch.cat(keys)
        self.starts = np.cumsum([0, *map(len, keys)])
        self.held_out = self.column("held_out")
        self.resident: dict[str, Tensor] = {}

    @staticmethod
    def _check(path: Path, kind: str) -> dict[str, Any]:
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
        except SafetensorError as error:
            raise ValueError(
                f"{path} is damaged or cut off; delete it and prepare again"
            ) from error
        if metadata.get("format_version") != FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {metadata.get('format_version')}, "
                f"but this SketchFlow reads version {FORMAT_VERSION}"
            )
        if metadata["kind"] != kind:
            raise ValueError(f"{path.parent} holds {metadata['kind']}, but {kind} are needed")
        return metadata

    def __len__(self) -> int:
        return len(self.keys)

    def chunks(self, name: str) -> Iterator[Tensor]:
        for path in self.paths:
            with safe_open(path, "pt") as file:
                yield file.get_tensor(name)

    def column(self, name: str) -> Tensor:
        return torch.cat([chunk.clone() for chunk in self.chunks(name)])

    def keep_on(self, device: torch.device, names: Sequence[str]) -> None:
        self.resident = {name: self.column(name).to(device) for name in names}

    def rows(self, name: str, rows: Tensor | Sequence[int]) -> Tensor:
        indices = torch.as_tensor(rows)
        if name in self.resident:
            return self.resident[name][indices.to(self.resident[name].device)]
        owners = torch.from_numpy(np.searchsorted(self.starts, indices.numpy(), side="right") - 1)
        parts = []
        for owner in owners.unique().tolist():
            with safe_open(self.paths[owner], "pt") as file:
                parts.append(file.get_tensor(name)[indices[owners == owner] - self.starts[owner]])
        return torch.cat(parts)[owners.argsort(stable=True).argsort()]


class PreparedSet(Shards):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "drawings")
        positions: dict[str, int] = {}
        phrasings, label_ids = [], []
        shards = zip(self.metadata, self.chunks("label"), self.chunks("phrasings"), strict=True)
        for metadata, local_ids, embedded in shards:
            names = json.loads(metadata["labels"])
            for name, row in zip(names, embedded, strict=True):
                if name not in positions:
                    positions[name] = len(positions)
                    phrasings.append(row.float())
            label_ids.append(torch.tensor([positions[name] for name in names])[local_ids])
        self.labels = list(positions)
        self.label_ids = torch.cat(label_ids)
        self.phrasings = torch.stack(phrasings)  # (labels, PHRASINGS, 512)
        estimated = torch.tensor([shard.get("estimated") == "true" for shard in self.metadata])
        self.estimated = estimated.repeat_interleave(torch.from_numpy(np.diff(self.starts)))

    def sample_rows(self, count: int, among: Tensor | bool = True) -> Tensor:
        """Up to `count` training rows, the same each time."""
        rows = (~self.held_out & among).nonzero()[:, 0]
        return rows[torch.randperm(len(rows), generator=seeded(0))[:count]]

    def drawings(self, rows: Tensor | Sequence[int]) -> Iterator[list[Stroke]]:
        """The rows' strokes as the model sees them."""
        return map(from_points, self.rows("points", rows).float().numpy())

    def held_out_drawings(self) -> dict[int, list[Stroke]]:
        """The original strokes of each held-out row."""
        counts = self.column("vertex_count")[self.held_out].tolist()
        drawings = [from_points(rows.numpy()) for rows in self.column("vertices").split(counts)]
        return dict(zip(self.held_out.nonzero()[:, 0].tolist(), drawings, strict=True))
