import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from samples import HOUSE, house_picture, same
from sketchflow import Sketch, SketchFlowPipeline
from sketchflow.evaluation.shapes import chamfer
from sketchflow.prompts.notices import Respelled, Unfamiliar, Weak
from sketchflow.prompts.queries import ACTION, UNSEEN
from sketchflow.prompts.vocabulary import quickdraw_categories


def ranks(pipe, sketches, names):
    labels = quickdraw_categories()
    texts = pipe.clip.encode_text([f"a sketch of a {label}" for label in labels])
    scores = pipe.clip.encode_drawings([sketch.strokes for sketch in sketches]) @ texts.T
    own = scores[range(len(names)), [labels.index(name) for name in names]]
    return (scores > own[:, None]).sum(dim=1)


def test_clip_recognises_what_the_shipped_weights_draw(either, seed):
    names = quickdraw_categories()[::5]
    sketches = either(names, generator=seed()).sketches
    assert (ranks(either, sketches, names) < 5).float().mean() > 0.35  # chance is 0.015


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


def test_each_label_finds_its_own_anchor(either):
    typed = [label.upper() for label in either.prior.labels]
    assert torch.equal(either.encode_prompt(typed), either.prior.anchors)


def test_sigma_and_gamma_follow_the_kind_of_prompt(pipe):
    queries = pipe.prompter.texts(["cat", "gear", "a walrus", "a sleeping walrus"])
    common, rare = ((pipe.prior.config["sigma"], gamma) for gamma in (1.5, 1))
    assert [(query.sigma, query.gamma) for query in queries] == [common, rare, UNSEEN, ACTION]


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("boat", "sailboat"),
        ("a red car", "car"),
        ("puppies", "dog"),
        ("a cup of coffee", "coffee cup"),
    ],
)
def test_words_that_draw_well_get_no_notice(pipe, seed, typed, label):
    output = pipe(typed, generator=seed())
    assert not output.notices and same(
        output.sketches[0], pipe(label, generator=seed()).sketches[0]
    )


@pytest.mark.parametrize(
    ("typed", "meant"), [("umbrela", "umbrella"), ("aple", "apple"), ("huose", "house")]
)
def test_a_slip_is_mended_and_reported(either, typed, meant):
    with pytest.warns(Respelled, match=meant):
        either(typed, num_inference_steps=1)
    assert either.prompter.texts([typed])[0].label == meant


@pytest.mark.parametrize("word", ["horde", "cart", "houses", "doge", "tram", "pikachu"])
def test_a_real_word_is_never_corrected(hybrid, word):
    assert hybrid.prompter.names.respelled(word) == word


@pytest.mark.parametrize(
    "text", ["walrus", "sad face", "a sea lion", "two big sea lions and a cat"]
)
def test_an_unknown_word_gets_neighbours(hybrid, text):
    with pytest.warns(Unfamiliar):
        (notice,) = hybrid(text, num_inference_steps=1).notices
    assert len(notice.suggestions) == 3 and set(notice.suggestions) < set(hybrid.words())


def test_a_word_that_draws_badly_gets_neighbours_that_do_not():
    pipe = SketchFlowPipeline.from_pretrained()
    weak = [label for label, _ in pipe.nearest_categories("violin", 2)]
    pipe.prior.register_to_config(weak_labels=weak)
    with pytest.warns(Weak, match="'violin'"):
        (notice,) = pipe("two violins and a house", num_inference_steps=1).notices
    assert len(notice.suggestions) == 3 and not set(notice.suggestions) & set(weak)


def test_a_known_category_needs_no_clip():
    script = (
        "import sys, sketchflow;"
        "sketchflow.SketchFlowPipeline.from_pretrained()(['Cats', 'two huoses']);"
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


def test_interpolation_moves_in_small_steps(either, seed):
    frames = either.interpolate("tree", "envelope", num_frames=9, generator=seed()).sketches
    distances = chamfer(frames, frames)
    assert len(frames) == 9
    assert distances.diagonal(1).max() < 0.7 * distances[0, -1]
    assert distances.diagonal(1).max() < 1.7 * distances.diagonal(1).mean()


def test_completion_keeps_the_given_strokes_exactly(either, seed):
    begun = Sketch(Sketch(HOUSE).strokes[:1])
    finished = either.complete(begun, "house", generator=seed()).sketches[0]
    assert np.array_equal(finished.strokes[0], begun.strokes[0])
    assert len(finished.strokes) > finished.given == 1


def test_a_small_start_is_finished_at_its_own_size_and_place(either, seed):
    roof = Sketch([np.array([(-0.8, -0.6), (-0.65, -0.8), (-0.5, -0.6)])])
    for finished in either.complete(roof, "house", 4, seed()).sketches:
        assert np.abs(np.concatenate(finished.strokes) - [-0.65, -0.7]).max() < 0.35


def test_detail_sets_the_number_of_strokes(strokes, hybrid, seed):
    few, many = (
        strokes(["cat", "bus", "house"], None, 4, seed(), detail=d).sketches for d in (0, 1)
    )
    assert sum(len(s.strokes) for s in many) > 1.3 * sum(len(s.strokes) for s in few)
    with pytest.raises(ValueError, match="no detail"):
        hybrid("cat", detail=1)


def test_variations_stay_nearer_than_new_drawings(either, seed):
    first, *others = either("dog", num_sketches_per_prompt=9, generator=seed()).sketches
    variations = either.vary(first, "dog", 8, seed(1)).sketches
    assert 0 < chamfer([first], variations).mean() < chamfer([first], others).mean()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "prompt or an image"),
        ({"prompt": " \0\u200b"}, "empty"),
        ({"prompt": []}, "from 1 to"),
        ({"prompt": 7}, "must be text"),
        ({"prompt": "word " * 100}, "too long"),
        ({"prompt": "a" * 10**6}, "limit is 1,000"),
        ({"prompt": "cat", "num_sketches_per_prompt": 0}, "number of sketches"),
        ({"prompt": "cat", "num_sketches_per_prompt": 10**6}, "number of sketches"),
        ({"prompt": "cat", "num_inference_steps": 2.5}, "num_inference_steps"),
        ({"prompt": "cat", "sigma": 0}, "sigma"),
        ({"prompt": "cat", "gamma": float("nan")}, "gamma"),
        ({"prompt": "cat", "guidance": 3}, "did you mean 'guidance_scale'"),
        ({"prompt": "cat", "latents": torch.zeros(3)}, "latents must be a tensor of shape"),
        ({"prompt": "cat", "output_type": "pdf"}, "output_type"),
        ({"prompt": "cat", "generator": 3}, "generator"),
    ],
)
def test_bad_arguments_name_the_cause(pipe, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pipe(**arguments)


@pytest.mark.parametrize("steps", [1, 61, 250])
def test_any_step_count_draws(pipe, steps):
    assert pipe.interpolate("cat", "dog", 2, num_inference_steps=steps).sketches[0].strokes
