"""What people who use diffusers expect of a pipeline."""

import weakref

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pair_geometry import in_reading_order
from samples import house_picture, same
from sketchflow import SketchFlowPipeline
from sketchflow.decoders.base import Condition
from sketchflow.evaluation.shapes import chamfer
from sketchflow.networks.clip import ClipEncoder
from test_pipeline import ranks

NAMES = ["house", "star", "t-shirt", "envelope", "sailboat", "mushroom"]
SCHEDULERS = "DDIM DPMSolverMultistep EulerDiscrete EulerAncestralDiscrete UniPCMultistep".split()


@pytest.mark.parametrize("model", ["strokes", "hybrid"])
@pytest.mark.parametrize("name", SCHEDULERS)
def test_schedulers_swap_and_draw_well(model, name, seed):
    pipe = SketchFlowPipeline.from_pretrained(model)
    pipe.scheduler = getattr(diffusers, f"{name}Scheduler").from_config(pipe.scheduler.config)
    sketches = pipe(NAMES, None, 2, seed()).sketches
    assert (ranks(pipe, sketches, [s.prompt for s in sketches]) < 5).float().mean() > 0.6
    varied = pipe.vary(sketches[0], "house", 4, seed()).sketches
    assert chamfer(sketches[:1], varied).mean() < chamfer(sketches[:1], sketches[2:]).mean()


def test_swapped_schedulers_save_and_reload(seed, tmp_path):
    pipe = SketchFlowPipeline.from_pretrained()
    pipe.scheduler = diffusers.UniPCMultistepScheduler.from_config(pipe.scheduler.config)
    pipe.prior_scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    pipe.save_pretrained(tmp_path)
    again = SketchFlowPipeline.from_pretrained(tmp_path)
    assert isinstance(again.prior_scheduler, diffusers.FlowMatchEulerDiscreteScheduler)
    assert same(*(p("cat", generator=seed()).sketches[0] for p in (pipe, again)))


def test_embeddings_stand_in_for_prompts(either, seed):
    prompts = ["cat", "walrus"]
    expected = either(prompts, generator=seed()).sketches
    embeds = {"prompt_embeds": either.encode_prompt(prompts)}
    assert all(map(same, expected, either(**embeds, generator=seed()).sketches))
    embeds["sketch_embeds"] = either.embed_sketch(prompts, generator=seed())
    assert chamfer(expected, either(**embeds, generator=seed()).sketches).diagonal().max() < 0.02
    alone = either(sketch_embeds=either.embed_sketch("house", 5, seed()), generator=seed()).sketches
    assert ranks(either, alone, ["house"] * 5).median() < 5


def test_latents_callbacks_and_output_types(either, seed):
    latents, seen = torch.randn(1, *either.decoder.latent_shape, generator=seed(5)), []

    def watch(pipe, step, timestep, tensors):
        seen.append((pipe, step, tensors["latents"].shape))
        return {"latents": tensors["latents"] * (step < 2)}

    options = {"num_inference_steps": 3, "output_type": "latent", "return_dict": False}
    (zeroed,) = either("cat", callback_on_step_end=watch, **options)
    assert seen == [(either, step, latents.shape) for step in range(3)] and not zeroed.any()
    first, again, other = (
        either("cat", generator=seed(), latents=x, **options)[0]
        for x in (latents, latents, -latents)
    )
    assert torch.equal(first, again) and not torch.allclose(first, other, atol=0.1)
    assert isinstance(either("cat", output_type="pil").sketches[0], Image.Image)
    assert isinstance(either("cat", output_type="np").sketches[0][0], np.ndarray)
    assert either("cat", None, 2)._repr_html_().count("<svg ") == 2


def test_a_negative_prompt_steers_away(either, seed):
    plain, steered = (
        either("circle", None, 6, seed(), guidance_scale=0, negative_prompt=negative).sketches
        for negative in (None, "house")
    )
    # With no guidance toward the prompt, only what it steers away from is left.
    assert (
        ranks(either, steered, ["house"] * 6).median()
        < 5
        < ranks(either, plain, ["house"] * 6).median()
    )


def test_tracing_works_in_inference_mode(pipe):
    with torch.inference_mode():
        assert len(pipe.trace(house_picture(), 8).sketches[0].strokes) == 8


class OneDevice(TorchDispatchMode):
    """Refuses to mix devices as CUDA does, which the meta device itself does not."""

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        tensors = [t for t in tree_leaves((arguments, keywords)) if torch.is_tensor(t) and t.ndim]
        if not any(word in operation.__name__ for word in ("copy", "index.")):
            assert len({tensor.device for tensor in tensors}) <= 1, operation
        return operation(*arguments, **keywords or {})


def test_clip_follows_the_pipeline_to_a_device_and_back():
    pipe = SketchFlowPipeline.from_pretrained(device_map="meta")
    with OneDevice():
        assert pipe.clip.encode_text(["a walrus"]).is_meta
        assert pipe.clip.encode_drawings([[np.eye(2)]]).is_meta
        assert in_reading_order(torch.zeros(2, 32, 4, 2, device="meta")).is_meta
    assert pipe.clip.copies and not pipe.clip.to_empty(device="cpu").copies
    assert not ClipEncoder().encode_text(["a walrus"]).is_meta


def test_clip_is_shared_and_goes_with_its_last_user(monkeypatch):
    monkeypatch.setattr("sketchflow.networks.clip._loaded", weakref.WeakValueDictionary())
    first, second = ClipEncoder(), ClipEncoder()
    tower = weakref.ref(first._half("text"))
    assert second._half("text") is tower()
    del first
    assert tower() is not None
    del second
    assert tower() is None


@pytest.mark.parametrize("model", ["strokes", "hybrid"])
def test_a_decoder_makes_no_tensor_on_the_default_device(model, seed):
    pipe = SketchFlowPipeline.from_pretrained(model)
    begun = pipe("house", generator=seed()).sketches[0]
    # With the model on the CPU and the default elsewhere, any such tensor would meet the model's.
    with torch.device("meta"), OneDevice():
        examples = torch.from_numpy(pipe.decoder.example(begun.strokes))[None]
        lengths, amounts = torch.tensor([[examples.shape[1]], [1]], device="cpu")
        canvas = pipe.decoder.training_canvas(examples, lengths, amounts / 50, 1.0, seed())
        condition = Condition(*pipe.prior.anchors[:2, None])
        assert pipe.decoder(canvas.clean, lengths, condition, canvas).isfinite().all()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_everything_runs_on_a_gpu():
    pipe = SketchFlowPipeline.from_pretrained(device_map="cuda")
    sketch = pipe("a walrus under a tree", best_of=2).sketches[0]
    assert pipe.complete(sketch.parts[1], "tree").sketches[0].given
    assert (
        pipe.interpolate("cat", house_picture()).sketches and pipe.trace(house_picture()).sketches
    )
