import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from samples import HOUSE, house_picture, same
from sketchflow import Sketch, SketchFlowPipeline
from sketchflow.conditioning import ACTION, KNOWN, UNSEEN, text_queries
from sketchflow.evaluation.shapes import chamfer
from sketchflow.storage import BUNDLED

WEIGHTS = "decoder/diffusion_pytorch_model.safetensors"


def ranks(pipe, sketches, names):
    labels = pipe.prior.labels
    texts = pipe.clip.encode_text([f"a sketch of a {label}" for label in labels])
    scores = pipe.clip.encode_drawings([sketch.strokes for sketch in sketches]) @ texts.T
    own = scores[range(len(names)), [labels.index(name) for name in names]]
    return (scores > own[:, None]).sum(dim=1)


def test_clip_recognises_what_the_shipped_weights_draw(pipe, seed):
    assert len(pipe.prior.labels) == 345
    names = pipe.prior.labels[::5]
    sketches = pipe(names, generator=seed()).sketches
    assert (ranks(pipe, sketches, names) < 5).float().mean() > 0.35  # chance is 0.015


def test_sketches_come_in_prompt_order_within_the_frame(pipe):
    sketches = pipe(["cat", "a rocket"], num_sketches_per_prompt=2).sketches
    assert [sketch.prompt for sketch in sketches] == ["cat", "cat", "a rocket", "a rocket"]
    assert not same(sketches[0], sketches[1])
    assert all(np.isclose(np.abs(np.concatenate(s.strokes)).max(), 1) for s in sketches)


def test_a_seed_repeats_while_other_threads_sample(pipe, seed):
    def draw(value):
        return pipe("cat", generator=seed(value), num_inference_steps=4 + value).sketches[0]

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(draw, range(8)))
    assert all(same(sketch, draw(value)) for value, sketch in enumerate(together))


@pytest.mark.parametrize("typed", ["Cat", "cats", "a cat.", "draw me a cat", "A sketch of a cat!"])
def test_prompts_as_people_type_them(pipe, seed, typed):
    assert same(*(pipe(text, generator=seed()).sketches[0] for text in (typed, "cat")))


def test_each_label_finds_its_own_anchor(pipe):
    queries = text_queries([label.upper() for label in pipe.prior.labels], pipe.clip, pipe.prior)
    assert torch.equal(torch.stack([query.embedding for query in queries]), pipe.prior.anchors)


def test_sigma_and_gamma_follow_the_kind_of_prompt(pipe):
    queries = text_queries(["cat", "a wizard", "a sleeping dog"], pipe.clip, pipe.prior)
    assert [(query.sigma, query.gamma) for query in queries] == [KNOWN, UNSEEN, ACTION]


def test_a_known_category_needs_no_clip():
    script = (
        "import sys, sketchflow; sketchflow.SketchFlowPipeline.from_pretrained()('Cats');"
        "assert 'open_clip' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_image_prompt_draws_what_it_shows(pipe, seed):
    sketches = pipe(image=house_picture(), num_sketches_per_prompt=5, generator=seed()).sketches
    assert ranks(pipe, sketches, ["house"] * 5).median() < 5


def test_best_of_scores_higher(pipe, seed):
    names = pipe.prior.labels[:8]
    plain, best = (
        pipe.clip.encode_drawings(
            [s.strokes for s in pipe(names, generator=seed(), best_of=n).sketches]
        )
        for n in (1, 4)
    )
    assert ((best - plain) * pipe.prior.anchors[:8]).sum() > 0


def test_interpolation_moves_in_small_steps(pipe, seed):
    frames = pipe.interpolate("tree", "envelope", num_frames=9, generator=seed()).sketches
    distances = chamfer(frames, frames)
    assert len(frames) == 9
    assert distances.diagonal(1).max() < 0.7 * distances[0, -1]
    assert distances.diagonal(1).max() < 1.7 * distances.diagonal(1).mean()


def test_completion_keeps_the_given_strokes_exactly(pipe, seed):
    begun = Sketch(Sketch(HOUSE).strokes[:1])
    finished = pipe.complete(begun, "house", generator=seed()).sketches[0]
    assert np.array_equal(finished.strokes[0], begun.strokes[0])
    assert len(finished.strokes) > finished.given == 1


def test_variations_stay_nearer_than_new_drawings(pipe, seed):
    first, *others = pipe("dog", num_sketches_per_prompt=9, generator=seed()).sketches
    variations = pipe.vary(first, "dog", 8, seed(1)).sketches
    assert 0 < chamfer([first], variations).mean() < chamfer([first], others).mean()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "prompt or an image"),
        ({"prompt": " \0\u200b"}, "empty"),
        ({"prompt": []}, "from 1 to"),
        ({"prompt": 7}, "must be text"),
        ({"prompt": "word " * 100}, "at most 75"),
        ({"prompt": "a" * 10**6}, "limit is 1,000"),
        ({"prompt": "cat", "num_sketches_per_prompt": 0}, "number of sketches"),
        ({"prompt": "cat", "num_sketches_per_prompt": 10**6}, "number of sketches"),
        ({"prompt": "cat", "num_inference_steps": 2.5}, "num_inference_steps"),
        ({"prompt": "cat", "sigma": 0}, "sigma"),
        ({"prompt": "cat", "gamma": float("nan")}, "gamma"),
        ({"prompt": "cat", "generator": 3}, "generator"),
    ],
)
def test_bad_arguments_name_the_cause(pipe, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pipe(**arguments)


@pytest.mark.parametrize("steps", [1, 61, 250])
def test_any_step_count_draws(pipe, steps):
    assert pipe.interpolate("cat", "dog", 2, num_inference_steps=steps).sketches[0].strokes


def test_half_precision_weights_draw(seed):
    pipe = SketchFlowPipeline.from_pretrained(dtype=torch.float16)
    assert pipe.decoder.dtype == torch.float16
    assert pipe("cat", generator=seed(), num_inference_steps=2).sketches[0].strokes


def test_save_and_load(pipe, seed, tmp_path):
    pipe.save_pretrained(tmp_path, max_shard_size="5MB")
    pipe.save_pretrained(tmp_path, half=True)
    again = SketchFlowPipeline.from_pretrained(tmp_path)
    assert same(*(p("cat", generator=seed()).sketches[0] for p in (pipe, again)))
    assert [path.name for path in (tmp_path / "clip").iterdir()] == ["config.json"]
    assert not any(str(BUNDLED) in path.read_text() for path in tmp_path.rglob("*.json"))
    assert "Quick, Draw!" in (tmp_path / "README.md").read_text()


def _name_foreign_code(folder):
    index = json.loads((folder / "model_index.json").read_text())
    (folder / "model_index.json").write_text(json.dumps(index | {"prior": ["mine", "FlowPrior"]}))


def _drop_a_weight(folder):
    weights = {
        k: v.clone() for k, v in load_file(folder / WEIGHTS).items() if k != "points_in.bias"
    }
    save_file(weights, folder / WEIGHTS, {"format": "pt"})


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda folder: (folder / "model_index.json").unlink(), "not a SketchFlow model"),
        (lambda folder: (folder / WEIGHTS).write_bytes(b"\x40" + bytes(20)), "cut off"),
        (lambda folder: (folder / WEIGHTS).unlink(), "cannot open"),
        (_name_foreign_code, "must name FlowPrior"),
        (_drop_a_weight, "missing"),
    ],
)
def test_bad_folders_name_the_cause(tmp_path, damage, cause):
    damage(shutil.copytree(BUNDLED, tmp_path / "model"))
    with pytest.raises(ValueError, match=cause):
        SketchFlowPipeline.from_pretrained(tmp_path / "model")
