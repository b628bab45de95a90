"""What the sections of an evaluation share: the model, real drawings, CLIP as judge, and sizes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from ..data import pictures
from ..data.prepared import PreparedSet
from ..noise import seeded
from ..pipeline import SketchFlowPipeline
from ..sketch.sheet import contact_sheet
from ..sketch.sketch import Sketch

Row = dict[str, Any]
MAX_CATEGORIES = 400
REAL_PER_CATEGORY = 8


class NotMeasurable(Exception):
    """The data lacks what a section needs."""


class Study:
    def __init__(
        self,
        pipe: SketchFlowPipeline,
        data: PreparedSet,
        output: Path,
        photos: Path | None,
        quick: bool,
    ) -> None:
        self.pipe, self.data, self.output, self.quick = pipe, data, output, quick
        self.photo_folder = photos
        self.real = {row: Sketch(strokes) for row, strokes in data.held_out_drawings().items()}
        self.real_rows: dict[str, list[int]] = defaultdict(list)
        for row in self.real:
            self.real_rows[data.labels[data.label_ids[row]]].append(row)
        with_real_first = sorted(data.labels, key=lambda label: label not in self.real_rows)
        self.categories = sorted(with_real_first[:MAX_CATEGORIES])

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def draw(self, prompts: Sequence[str], count: int, **settings: Any) -> list[Sketch]:
        return self.pipe(prompts, None, count, seeded(0), **settings).sketches

    def embed(self, sketches: Sequence[Sketch]) -> Tensor:
        return self.pipe.clip.encode_drawings([sketch.strokes for sketch in sketches]).cpu()

    def real_embeddings(self, rows: Sequence[int]) -> Tensor:
        return self.data.rows("embedding", rows).float()

    def texts(self, names: Sequence[str]) -> Tensor:
        return self.pipe.clip.encode_text([f"a sketch of a {name[:200]}" for name in names]).cpu()

    @cached_property
    def category_texts(self) -> Tensor:
        return self.texts(self.categories)

    @cached_property
    def category_samples(self) -> list[Sketch]:
        return self.draw(self.categories, self.size(REAL_PER_CATEGORY, 2))

    @cached_property
    def real_sample(self) -> list[tuple[int, str]]:
        """The same few held-out rows for each category."""
        rows = self.real_rows
        return [(r, c) for c in self.categories for r in rows.get(c, [])[:REAL_PER_CATEGORY]]

    @cached_property
    def photos(self) -> list[tuple[Path, str]]:
        paths = sorted(self.photo_folder.glob("*/*")) if self.photo_folder else []
        found = [(p, p.parent.name) for p in paths if p.suffix.lower() in pictures.SUFFIXES]
        if not (known := [(path, name) for path, name in found if name in self.categories]):
            raise NotMeasurable("it needs --photos, with sub-folders named for categories")
        return known

    def ranks(
        self, embeddings: Tensor, names: Sequence[str], extra: Sequence[str] = ()
    ) -> tuple[Tensor, Tensor]:
        """Each drawing's CLIP score for its name, and how many names score higher."""
        rivals = [*self.categories, *extra]
        texts = (
            torch.cat([self.category_texts, self.texts(extra)]) if extra else self.category_texts
        )
        scores = embeddings @ texts.T
        own = scores[range(len(names)), [rivals.index(name) for name in names]]
        return own, (scores > own[:, None]).sum(dim=1)

    def judge(self, embeddings: Tensor, names: Sequence[str], extra: Sequence[str] = ()) -> Row:
        own, rank = self.ranks(embeddings, names, extra)
        return {
            "n": len(names),
            "CLIP score": float(own.mean()),
            "top 1": float((rank < 1).float().mean()),
            "top 5": float((rank < 5).float().mean()),
        }

    def sheet(
        self,
        name: str,
        cells: Sequence[Sketch | Image.Image],
        captions: Sequence[str] = (),
        columns: int = 8,
    ) -> None:
        contact_sheet(cells, captions, columns).save(self.output / f"{name}.png")


def repeated(names: Sequence[str], count: int) -> list[str]:
    return [name for name in names for _ in range(count)]


def ratio(ours: Row, real: Row, **label: str) -> Row:
    shared = [key for key, value in real.items() if isinstance(value, float) and value]
    return {**label, **{key: ours[key] / real[key] for key in shared if key in ours}}
