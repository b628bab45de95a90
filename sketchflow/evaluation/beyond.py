"""Sections on prompts beyond the training categories: unseen words, blends and photos."""

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from ..conditioning import text_queries
from ..data.pictures import on_white, read_picture
from ..noise import normal, seeded
from ..sketch.sketch import Sketch
from .baselines import Baselines
from .shapes import chamfer
from .study import REAL_PER_CATEGORY, Row, Study, ratio, repeated

# Table 6 and Figure 10.
UNSEEN = (
    "Tetromino, Pikachu, Dancing-human, Slime, Goblin, Kirby, Mario, Sonic, Mickey, Kinabalu, "
    "Smiley sunflower, Zombie, White, Pine, Letter A, Potion, Torch, Black, Pizza clock, Twins, "
    "Rocket, Egg, Tie, Box, a stretching cat, Ghost, a jumping cat, Earth, Demon, Heart, Spiral, "
    "Star of David, a running cat, Sun & cloud, Ship, Angry face, Fire, Water, Moon & star, "
    "Fear face, Happy face, Sad face, Two eyes, Lightning cloud"
)
MORPHS = (
    "angel/bat, apple/leaf, crown/castle, happy face/sad face, moon/sun, palm/pine, "
    "pineapple/fire, torch/water, tree/cloud, black/white, rain/tornado"
)


def _decode(study: Study, z: Tensor, seeds: list[int]) -> list[Sketch]:
    streams, options = [seeded(seed) for seed in seeds], study.pipe.settings()
    batches = (
        study.pipe.decode(z[i : i + 32], streams[i : i + 32], options) for i in range(0, len(z), 32)
    )
    return [study.pipe.to_sketch(points) for batch in batches for points in batch]


def unseen(study: Study) -> list[Row]:
    """The paper's 44 unseen prompts, ranked among the categories and each other"""
    pipe, count = study.pipe, study.size(16, 3)
    prompts = UNSEEN.split(", ")
    names = repeated(prompts, count)
    texts = pipe.clip.encode_text(prompts).repeat_interleave(count, dim=0)
    seeds = list(range(len(names)))
    baselines = Baselines(pipe.prior, study.data)
    gaussian = pipe.integrate(
        baselines.gaussian_prior(steps=study.size(3000, 400)),
        normal([seeded(len(seeds) + seed) for seed in seeds], texts.shape[1]).to(texts),
        torch.ones_like(texts[:, 0]),
        pipe.settings(num_prior_steps=16),
        text=pipe.prior.standardise_text(texts),
    )
    methods = {
        "SketchFlow": study.draw(prompts, count),
        "Gaussian prior": _decode(study, gaussian, seeds),
        "Interp-CLIP": _decode(study, baselines.interp_clip(texts), seeds),
    }
    table = []
    for method, sketches in methods.items():
        table.append({"method": method, **study.judge(study.embed(sketches), names, prompts)})
        shown = [sketch for index, sketch in enumerate(sketches) if index % count < 3]
        study.sheet(f"unseen-{method.lower().replace(' ', '-')}", shown, repeated(prompts, 3), 12)
    if with_real := [label for label in study.categories if label in study.real_rows]:
        anchors = baselines.anchors[[study.data.labels.index(label) for label in with_real]]
        nearest = (texts[::count] @ anchors.T).argmax(dim=1)
        groups = [study.real_rows[with_real[index]][:REAL_PER_CATEGORY] for index in nearest]
        asked = [prompt for prompt, rows in zip(prompts, groups, strict=True) for _ in rows]
        embeddings = study.real_embeddings([row for rows in groups for row in rows])
        table.append(
            {"method": "real, nearest category", **study.judge(embeddings, asked, prompts)}
        )
        table.append(ratio(table[0], table[-1], method="SketchFlow ÷ real"))
    return table


def flow_ablation(study: Study) -> list[Row]:
    """Figure 7: the decoder's condition, from raw text (λ = 0) to the flow's output (λ = 1)"""
    pipe, prompts = study.pipe, study.categories[:: study.size(6, 30)]
    queries, seeds = text_queries(prompts, pipe.clip, pipe.prior), list(range(len(prompts)))
    raw = pipe.prior.standardise_sketch(torch.stack([query.embedding for query in queries]))
    mapped = pipe.flow(queries, [seeded(len(seeds) + seed) for seed in seeds], pipe.settings())
    drawn = {n / 5: _decode(study, raw.lerp(mapped, n / 5), seeds) for n in range(6)}
    rows = range(min(6, len(prompts)))
    cells = [sketches[row] for row in rows for sketches in drawn.values()]
    study.sheet(
        "figure-7", cells, [f"{prompts[row]}, {share}" for row in rows for share in drawn], 6
    )
    return [{"λ": str(share), **study.judge(study.embed(s), prompts)} for share, s in drawn.items()]


def interpolation(study: Study) -> list[Row]:
    """Figure 10: Chamfer steps between nine frames, as a share of the distance between the ends"""
    pairs = [pair.split("/") for pair in MORPHS.split(", ")]
    morphs = [study.pipe.interpolate(a, b, 9, seeded(i)).sketches for i, (a, b) in enumerate(pairs)]
    frames = [frame for morph in morphs for frame in morph]
    study.sheet("figure-10", frames, [frame.prompt or "" for frame in frames], columns=9)
    steps = np.stack([d.diagonal(1) / d[0, -1] for d in (chamfer(m, m) for m in morphs)])
    return [
        {
            "n": len(pairs),
            "mean step": float(steps.mean()),
            "largest step": float(steps.max(axis=1).mean()),
        }
    ]


def photos(study: Study) -> list[Row]:
    """Figure 11: image prompts, scored against the photo's category"""
    paths, names = zip(*study.photos, strict=True)
    count = study.size(4, 1)
    sketches = study.pipe(None, paths, count, seeded(0)).sketches
    cells: list[Sketch | Image.Image] = []
    for path, sketch in zip(paths, sketches[::count], strict=True):
        cells += [on_white(read_picture(path)), sketch]
    study.sheet("figure-11", cells, columns=14)
    return [study.judge(study.embed(sketches), repeated(names, count))]
