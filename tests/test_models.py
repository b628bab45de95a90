import open_clip
import torch

from losses import couple
from sketchflow.models.clip import ClipEncoder
from sketchflow.models.decoder import HybridDecoder
from sketchflow.models.layers import Convolution, SelfAttention
from sketchflow.models.prior import FlowPrior
from sketchflow.models.tracer import Tracer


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


def test_decoder():
    decoder = shaken(HybridDecoder(2, (16, 32), ("c", "ct"), (2, 2), condition_width=16))
    inputs = (
        torch.randn(2, 256, 3),
        torch.tensor([5.0, 900]),
        torch.randn(2, 512),
        torch.zeros(2, 256, 1),
    )
    assert assert_uses_every_input(decoder, *inputs).shape == (2, 256, 3)


def test_prior():
    prior = shaken(FlowPrior(width=32, depth=2, condition_width=16))
    inputs = torch.randn(2, 512), torch.rand(2), torch.full((2,), 0.025)
    assert assert_uses_every_input(prior, *inputs).shape == (2, 512)


def test_tracer():
    tracer = shaken(Tracer(width=16, depth=1))
    inputs = torch.randn(2, 32, 4, 2), torch.tensor([1.0, 40]), torch.randn(2, 16, 16, 416)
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


def test_coupling_pairs_within_a_group_only():
    noise = torch.eye(6)
    assert torch.equal(couple(noise, noise[[2, 0, 1, 5, 4, 3]], 3), noise)
    assert couple(noise, noise.flip(0), 3)[:3, :3].sum() == 0


def test_unpadded_text_matches_open_clip():
    texts, clip = ["cat", "a much longer prompt about a rocket"], ClipEncoder()
    whole = open_clip.create_model(clip.name, pretrained=clip.pretrained).eval()
    expected = whole.encode_text(open_clip.tokenize(texts), normalize=True)
    assert torch.allclose(clip.encode_text(texts), expected, atol=1e-4)
