"""The losses, the solver, the guided loop and the encodings, each against its formula."""

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler, FlowMatchEulerDiscreteScheduler, FlowMatchHeunDiscreteScheduler
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct

from samples import HOUSE
from sketchflow import Sketch
from sketchflow.decoders.base import Canvas
from sketchflow.decoders.loss import denoising_loss
from sketchflow.decoders.strokes import canvases, pieces, tokens
from sketchflow.decoders.strokes.packing import pack
from sketchflow.evaluation.shapes import chamfer
from sketchflow.networks.guidance import denoise, scheduled
from sketchflow.prior.gmm import draw_start, toward_labels
from sketchflow.prior.loss import couple, flow_loss
from sketchflow.prior.network import FlowPrior
from sketchflow.prior.solver import integrate
from sketchflow.sketch.joints import close_joints
from test_geometry import drawings


def test_the_gmm_draw_has_its_mean_and_width(seed):
    prior = FlowPrior(width=8, depth=1, embedding_width=2)
    prior.text_mean.fill_(1)
    prior.spread.fill_(0.5)
    noise = torch.randn(20_000, 2, generator=seed())
    z0 = draw_start(prior, torch.tensor([[2.0, 3]]), torch.tensor([0.1]), noise)
    assert torch.allclose(z0.mean(0), torch.tensor([2.0, 4]), atol=0.01)
    assert z0.std(0).tolist() == pytest.approx([0.2, 0.2], abs=0.01)


@pytest.mark.parametrize(("pull", "degrees"), [(0, 20), (0.5, 10), (1, 0)])
def test_an_unknown_text_turns_toward_the_label_most_like_it(pull, degrees):
    def at(angle):
        return torch.tensor([[np.cos(np.radians(angle)), np.sin(np.radians(angle))]]).float()

    prior = FlowPrior(["near", "far"], width=8, depth=1, embedding_width=2, label_pull=pull)
    prior.anchors.copy_(torch.eye(2))
    assert torch.allclose(toward_labels(prior, at(20)), at(degrees), atol=1e-4)


@pytest.mark.parametrize("power", [1, 3])
def test_the_flow_loss(seed, power):
    z0, z1 = torch.randn(2, 5, 3, generator=seed(1))
    t = torch.rand(5, generator=seed())[:, None] ** power
    v = 2 * ((1 - t) * z0 + t * z1) + t
    expected = (v - (z1 - z0)).square().mean() + 0.1 * v.square().mean()
    loss = flow_loss(lambda z, t, *_: 2 * z + t[:, None], z0, z1, None, 0.1, seed(), power)
    assert loss == pytest.approx(float(expected))


def test_coupling_pairs_within_a_group_only():
    noise = torch.eye(6)
    assert torch.equal(couple(noise, noise[[2, 0, 1, 5, 4, 3]], 3), noise)
    assert couple(noise, noise.flip(0), 3)[:3, :3].sum() == 0


@pytest.mark.parametrize(
    ("kind", "error"),
    [(FlowMatchHeunDiscreteScheduler, 1e-3), (FlowMatchEulerDiscreteScheduler, 0.1)],
)
def test_the_solver_follows_a_known_flow(kind, error):
    def velocity(z, t, *_):  # dz/dt = 2tz, so z(1) = e z(0)
        return 2 * t[:, None] * z

    velocity.dtype = torch.float32
    z1 = integrate(velocity, kind(), torch.ones(1, 1), torch.ones(1), 60)
    assert float(z1) == pytest.approx(np.e, abs=error)


@pytest.mark.parametrize("kind", ["epsilon", "v_prediction"])
def test_the_denoising_loss_skips_given_tokens_and_padding(seed, kind):
    scheduler, t = DDPMScheduler(prediction_type=kind), torch.tensor([400])
    x0, noise = (torch.randn(1, 3, 4, generator=seed(n)) for n in (1, 0))
    canvas = Canvas(x0, torch.tensor([[True, True, False]]), torch.tensor([[True, False, False]]))
    a, s = scheduler.alphas_cumprod[400].sqrt(), (1 - scheduler.alphas_cumprod[400]).sqrt()
    target = noise if kind == "epsilon" else a * noise - s * x0
    expected = (a * x0 + s * noise + x0[:, :1] - target)[0, 1].square().mean()
    loss = denoising_loss(lambda x, *_: x + x[:, :1], scheduler, canvas, None, t, seed())
    assert loss == pytest.approx(float(expected))


def test_guidance_and_temperature(seed):
    def step(guidance, temperature):
        scheduler = DDPMScheduler(prediction_type="sample", clip_sample=False)
        scheduler, timesteps = scheduled(scheduler, [500, 200])
        outputs = torch.tensor([[3.0], [1.0]]).expand(2, 4000)
        arguments = torch.zeros(1, 4000), guidance, seed(), temperature
        return denoise(lambda x, _: outputs[: len(x)], scheduler, timesteps[:1], *arguments)

    assert step(2.5, 1).mean() / step(1, 1).mean() == pytest.approx((1 + 2.5 * 2) / 3, rel=0.01)
    assert step(1, 0.5).std() / step(1, 1).std() == pytest.approx(0.5)
    assert step(1, 0.5).mean() == pytest.approx(float(step(1, 1).mean()), rel=0.01)


def test_a_piece_is_the_cosine_transform_of_the_pens_path():
    roof = np.array([[-1, 0.5], [0, -0.5], [1, 0.5]])
    expected = dct(pieces.paced(roof, 1)[0], axis=0, norm="ortho")[:16] / pieces.SAMPLES**0.5
    assert np.allclose(pieces.to_pieces([roof])[0], [*expected.ravel(), 0, 0.5], atol=1e-6)


def test_pieces_keep_corners_dots_and_drawing_order():
    turn = np.linspace(0, 9 * np.pi, 200)
    spiral = np.column_stack([np.cos(turn), np.sin(turn)]) * turn[:, None] / 100 - [0.4, 0]
    drawing = [np.array([[0.5, 0.1]]), spiral, *Sketch(HOUSE).strokes]
    encoded = pieces.to_pieces(drawing)
    assert encoded[:, pieces.CONTINUES].sum() >= 1
    for before, after in zip(drawing, pieces.from_pieces(encoded), strict=True):
        assert chamfer([Sketch([before])], [Sketch([after.clip(-1, 1)])]) < 0.025
    corners = Sketch(HOUSE).strokes[0]
    assert np.hypot(*(pieces.from_pieces(encoded)[2] - corners[:, None]).T).min(axis=0).max() < 0.06


@given(drawings)
def test_tokens_invert(drawing):
    encoded = torch.from_numpy(pieces.to_pieces(drawing))
    assert 1 <= len(encoded) <= pieces.MAX_PIECES
    assert torch.allclose(tokens.from_tokens(tokens.to_tokens(encoded)), encoded, atol=1e-5)


def test_near_misses_are_joined_and_real_gaps_are_not():
    ground = np.array([[-1.0, 0], [1, 0]])
    near, far = np.array([[0, 1], [0, 0.04]]), np.array([[0.5, 1], [0.5, 0.2]])
    _, joined, left = close_joints([ground, near, far])
    assert np.allclose(joined, [[0, 1], [0, 0]]) and np.array_equal(left, far)
    between = np.array([[0, 1], [0, 0.1]])
    assert np.array_equal(close_joints([ground, between])[1], between)
    assert np.allclose(close_joints([ground, between], reach=0.12)[1], joined)


@given(st.lists(st.integers(1, 32), min_size=1, max_size=40))
def test_packing_gives_every_token_a_slot_among_its_own(lengths):
    present = torch.arange(32) < torch.tensor(lengths)[:, None]
    packing, owners = pack(present, 32), present.nonzero()[:, :1]
    assert torch.equal(packing.unpack(packing.pack(owners)), owners)
    assert torch.equal(packing.unpack(packing.spread(torch.arange(len(lengths))[:, None])), owners)
    assert (
        packing.unpack(packing.mask[:, 0]).sum(dim=1).tolist()
        == np.repeat(lengths, lengths).tolist()
    )


def test_training_gives_the_first_strokes_and_never_all(seed):
    examples = torch.from_numpy(pieces.to_pieces(Sketch(HOUSE[::-1]).strokes)).expand(200, -1, -1)
    canvas = canvases.for_training(examples, torch.full((200,), 3), torch.zeros(200), 1.0, seed())
    assert {tuple(row) for row in canvas.given.tolist()} == {
        (False, False, True),
        (False, True, True),
    }
