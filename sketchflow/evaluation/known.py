"""Sections on the categories that the model was trained on."""

import random

import numpy as np

from ..data.selection import TABLE_1
from ..noise import seeded
from ..sketch.geometry import beginning
from ..sketch.sketch import Sketch
from . import classifier, inception
from .shapes import chamfer, rdp_count
from .study import REAL_PER_CATEGORY, NotMeasurable, Row, Study, ratio, repeated

GAMMAS = (0.6, 0.8, 1.0)
NEAR_COPY = 0.018  # half a line's width
MAX_TRAINING_NEIGHBOURS = 2000
TYPED = {
    "cat": ("cat", "Cat", "cats", "a cat.", "draw me a cat", "a sketch of a cat", "kitten"),
    "dog": ("dog", "puppy"),
}


def _real(study: Study, every: int = 1) -> tuple[list[int], list[str]]:
    if len(study.real_sample) < 2:
        raise NotMeasurable("the data set has no held-out drawings")
    sample = study.real_sample[::every]
    return [row for row, _ in sample], [name for _, name in sample]


def recognition(study: Study) -> list[Row]:
    """CLIP's ranking of each drawing's category among all categories"""
    sketches = study.category_samples
    count = len(sketches) // len(study.categories)
    names, embeddings = repeated(study.categories, count), study.embed(sketches)
    shown = sorted(
        random.Random(0).sample(range(len(study.categories)), min(40, len(study.categories)))
    )
    study.sheet(
        "categories", [sketches[i * count] for i in shown], [study.categories[i] for i in shown]
    )
    misses = study.ranks(embeddings, names)[1].view(-1, count).float().median(dim=1).values
    worst = misses.argsort(descending=True)[:24].tolist()
    study.sheet("worst", [sketches[i * count] for i in worst], [study.categories[i] for i in worst])
    ours = {"drawings": "model", **study.judge(embeddings, names)}
    if len(study.real_sample) < 2:
        return [ours]
    rows, real_names = _real(study)
    real = {"drawings": "real", **study.judge(study.real_embeddings(rows), real_names)}
    if not study.quick:
        for row, drawn, truth in (
            (ours, sketches, names),
            (real, [study.real[r] for r in rows], real_names),
        ):
            row["classifier top 1"] = classifier.accuracy(
                study.data, [s.strokes for s in drawn], truth
            )
    wrong = real_names[len(rows) // 2 :] + real_names[: len(rows) // 2]
    floor = {"drawings": "real, wrong category", **study.judge(study.real_embeddings(rows), wrong)}
    return [
        ours,
        real,
        floor,
        ratio(ours, real, drawings="model ÷ real"),
        ratio(floor, real, drawings="floor ÷ real"),
    ]


def table_1(study: Study) -> list[Row]:
    """FID, KID, CLIP score and RDP count; the real rows' FID is against other real drawings"""
    count = study.size(128, 24)
    categories = [
        c for c in TABLE_1 if len(study.real_rows.get(c, [])) >= 2 * count and c in study.categories
    ]
    if not categories:
        raise NotMeasurable(f"it needs {2 * count} held-out drawings of bus, cat, chair or train")
    table: list[Row] = []
    cells, captions = [], []
    for category in categories:
        rows = study.real_rows[category][: 2 * count]
        real = [study.real[row] for row in rows]
        reference, others = inception.reference_features(real).split(count)
        groups = {f"γ = {g}": study.draw([category], count, gamma=g) for g in GAMMAS}
        for name, sketches in (groups | {"real": real}).items():
            is_real = name == "real"
            embeddings = study.real_embeddings(rows) if is_real else study.embed(sketches)
            table.append(
                {"category": category, "drawings": name, "n": count}
                | inception.distances(
                    reference, others if is_real else inception.features(sketches)
                )
                | {"CLIP score": study.judge(embeddings, [category] * len(sketches))["CLIP score"]}
                | {"RDP": rdp_count(sketches)}
            )
            cells += sketches[:6]
            captions += [f"{category}, {name.replace('γ', 'gamma')}"] * 6
    study.sheet("table-1", cells, captions, columns=12)
    ours, real_mean = (
        {
            key: float(np.mean([r[key] for r in table if r["drawings"] == name]))
            for key in ("CLIP score", "RDP")
        }
        for name in ("γ = 1.0", "real")
    )
    return [*table, ratio(ours, real_mean, category="all", drawings="γ = 1.0 ÷ real")]


def distribution(study: Study) -> list[Row]:
    """FID and KID between held-out drawings and the model's drawings of their labels"""
    pairs = list(zip(*_real(study), strict=True))
    pairs = random.Random(0).sample(pairs, min(len(pairs), study.size(256, 96)))
    real, names = [study.real[row] for row, _ in pairs], [name for _, name in pairs]
    drawn = study.draw(names, 1)
    study.sheet("distribution", real[:16] + drawn[:16], names[:16] * 2)
    scores = inception.distances(inception.reference_features(real), inception.features(drawn))
    return [{"n": len(pairs), **scores}]


def variety(study: Study) -> list[Row]:
    """Chamfer distances among one prompt's samples, and to the nearest training drawing"""
    data, count = study.data, REAL_PER_CATEGORY
    categories = [c for c in study.categories if len(study.real_rows.get(c, [])) >= count]
    if not (categories := categories[:: study.size(3, 16)]):
        raise NotMeasurable(f"it needs {count} held-out drawings of a category")
    drawn = study.draw(categories, count)
    apart: dict[str, list] = {"model": [], "real": []}
    nearest: dict[str, list] = {"model": [], "real": []}
    for index, category in enumerate(categories):
        rows = ((data.label_ids == data.labels.index(category)) & ~data.held_out).nonzero()[:, 0]
        training = list(map(Sketch, data.drawings(rows[:MAX_TRAINING_NEIGHBOURS])))
        real = [study.real[row] for row in study.real_rows[category][:count]]
        groups = {"model": drawn[index * count : (index + 1) * count], "real": real}
        to_training = chamfer([*groups["model"], *real], training)
        for (name, group), closest in zip(
            groups.items(), np.split(to_training.min(axis=1), 2), strict=True
        ):
            apart[name].append(chamfer(group, group).sum() / (count * (count - 1)))
            nearest[name].extend(closest)
    study.sheet("variety", drawn[: 8 * count], repeated(categories[:8], count))
    table = [
        {
            "drawings": name,
            "n": len(nearest[name]),
            "variety": float(np.mean(apart[name])),
            "to nearest training drawing": float(np.median(nearest[name])),
            "near copies": float(np.mean(np.array(nearest[name]) < NEAR_COPY)),
        }
        for name in apart
    ]
    return [*table, ratio(*table, drawings="model ÷ real")]


def typed(study: Study) -> list[Row]:
    """Prompts as people type them, scored against the category they mean"""
    count = study.size(32, 8)
    pairs = [(p, c) for c, prompts in TYPED.items() if c in study.categories for p in prompts]
    if not pairs:
        raise NotMeasurable("the data set has neither cats nor dogs")
    drawn = {prompt: study.draw([prompt], count) for prompt, _ in pairs}
    study.sheet(
        "typed", [s for group in drawn.values() for s in group[:8]], repeated(list(drawn), 8)
    )
    return [{"prompt": p, **study.judge(study.embed(drawn[p]), [c] * count)} for p, c in pairs]


def completion(study: Study) -> list[Row]:
    """Finishing the first third, by length of line, of held-out drawings"""
    rows, names = _real(study, every=study.size(7, 29))
    thirds = [Sketch(beginning(study.real[row].strokes, 1 / 3)) for row in rows]
    finished = [
        study.pipe.complete(third, name, generator=seeded(row)).sketches[0]
        for third, name, row in zip(thirds, names, rows, strict=True)
    ]
    study.sheet("completion", finished[:48], names[:48])
    ours = {"drawings": "completed", **study.judge(study.embed(finished), names)}
    real = {"drawings": "whole real", **study.judge(study.real_embeddings(rows), names)}
    given = {"drawings": "first third", **study.judge(study.embed(thirds), names)}
    return [given, ours, real, ratio(ours, real, drawings="completed ÷ real")]
