import open_clip
import pytest
import torch

from sketchflow.decoders.base import Canvas, Condition
from sketchflow.decoders.points.network import HybridDecoder
from sketchflow.decoders.strokes.network import StrokeDecoder
from sketchflow.decoders.strokes.planner import COUNT_WEIGHT, PLANNED_PIECES, Planner
from sketchflow.networks.clip import ClipEncoder
from sketchflow.networks.layers import Convolution, SelfAttention
from sketchflow.prior.network import FlowPrior
from sketchflow.tracing.network import Tracer


def shaken(model):
    torch.manual_seed(0)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return model


def assert_uses_every_input(forward, *inputs):
    """Changing any input of the first row changes that row's result, and no other row's."""
    result = forward(*inputs)
    for index in range(len(inputs)):
        changed = [tensor.clone() for tensor in inputs]
        changed[index][0] += torch.rand_like(changed[index][0]) + 0.1
        moved = (forward(*changed) - result).flatten(1).abs().amax(dim=1)
        assert moved[0] > 1e-4 and moved[1] < 1e-5, index
    return result


def test_point_decoder():
    decoder = shaken(HybridDecoder(2, (16, 32), ("c", "ct"), (2, 2), condition_width=16))

    def forward(sample, t, sketch, given):
        return decoder(sample, t, Condition(sketch, sketch), Canvas(sample, None, given > 0))

    inputs = (
        torch.randn(2, 256, 3),
        torch.tensor([5.0, 900]),
        torch.randn(2, 512),
        torch.zeros(2, 256),
    )
    assert assert_uses_every_input(forward, *inputs).shape == (2, 256, 3)


@pytest.mark.parametrize("lengths", [(3, 9), (20, 30), (32, 1)])
def test_stroke_decoder_keeps_drawings_that_share_a_row_apart(lengths):
    decoder = shaken(StrokeDecoder(16, 2, 2, 32, 16, 16))
    present = torch.arange(32) < torch.tensor(lengths)[:, None]

    def forward(sample, t, sketch, text, given):
        return decoder(sample, t, Condition(sketch, text), Canvas(sample, present, given > 0))

    inputs = (
        torch.randn(2, 32, 34),
        torch.tensor([5.0, 900]),
        *torch.randn(2, 2, 512),
        torch.zeros(2, 32),
    )
    result = assert_uses_every_input(forward, *inputs)
    assert torch.equal(result.any(dim=-1), present)


def test_the_longest_pieces_have_plans_that_follow_the_count_unless_the_drawing_was_begun():
    planner, places = shaken(Planner(8, 16)), torch.arange(32)[None]
    cues = planner.cues(Condition(*torch.randn(2, 1, 8)))

    def plan(count, given=0):
        return planner.plan(cues, Canvas(None, places < count, places < given))[0]

    assert [int(plan(count).any(dim=1).sum()) for count in (5, 20)] == [5, PLANNED_PIECES]
    assert not torch.allclose(plan(5)[:5], plan(6)[:5], atol=1e-3)
    assert not plan(5, given=2).any()


def test_the_plan_fades_for_an_unlikely_count():
    planner, condition = Planner(8, 16), Condition(*torch.randn(2, 1, 8))
    planner.out.bias.data[[4, *range(32, len(planner.out.bias))]] = 5
    usual, odd = (
        planner(condition, Canvas(None, torch.arange(32)[None] < count, torch.zeros(1, 32) > 0))
        for count in (5, 6)
    )
    assert usual.max() == 5 and odd.max() < 0.01


def test_a_new_planners_losses_are_those_of_knowing_nothing():
    places, clean = torch.arange(20)[None], torch.randn(2, 20, 34)
    canvas = Canvas(clean, (places < 18).expand(2, -1), places < torch.tensor([[0], [3]]))
    losses = Planner(8, 16).losses(Condition(*torch.randn(2, 2, 8)), canvas)
    assert torch.isclose(losses["plan"], clean[0, :PLANNED_PIECES].square().mean())
    assert torch.isclose(losses["count"], COUNT_WEIGHT * torch.tensor(32).log())


def test_prior():
    prior = shaken(FlowPrior(width=32, depth=2, condition_width=16))
    inputs = torch.randn(2, 512), torch.rand(2), torch.full((2,), 0.025)
    assert assert_uses_every_input(prior, *inputs).shape == (2, 512)


@pytest.mark.parametrize("follows_lines", [False, True])
def test_tracer(follows_lines):
    tracer = shaken(Tracer(width=16, depth=1, follows_lines=follows_lines))
    inputs = torch.randn(2, 32, 4, 2), torch.tensor([1.0, 40]), torch.randn(2, 16, 16, 432)
    result = assert_uses_every_input(lambda x, t, p: tracer(x, t, *tracer.encode(p)), *inputs)
    assert result.shape == (2, 32, 4, 2)


def test_default_sizes_are_the_papers():
    with torch.device("meta"):
        decoder, prior = HybridDecoder(), FlowPrior()
    attention = [
        [(b.width, b.heads) for b in s if isinstance(b, SelfAttention)] for s in decoder.down
    ]
    assert attention == [[scale] * 2 for scale in [(128, 4), (192, 4), (256, 8), (512, 8)]]
    assert [block.width for block in prior.blocks] == [1024] * 10


def test_windows_make_a_convolution():
    block, x = Convolution(4), torch.randn(2, 9, 4)
    expected = torch.conv1d(x.mT, block.first.weight.view(4, 3, 4).mT, padding=1).mT
    assert torch.allclose(block.first(block.windows(x)), expected, atol=1e-5)


def test_unpadded_text_matches_open_clip():
    texts, clip = ["cat", "a much longer prompt about a rocket"], ClipEncoder()
    whole = open_clip.create_model(clip.name, pretrained=clip.pretrained).eval()
    expected = whole.encode_text(open_clip.tokenize(texts), normalize=True)
    assert torch.allclose(clip.encode_text(texts), expected, atol=1e-4)
