import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from torch.nn import functional as F

from pair_geometry import in_reading_order, mirrored, random_turns, transformed
from sketchflow import SketchFlowPipeline
from sketchflow.data.pairs import Pairs, prepare_pairs
from sketchflow.data.shards import add_shard
from sketchflow.sketch.render import FILL
from sketchflow.tracing.guides import LAPS, line_points, outline_walk, pulls
from sketchflow.tracing.maps import picture_maps
from sketchflow.tracing.rasteriser import rasterise
from sketchflow.tracing.subject import find_subject
from stroke_losses import coverage_loss, crossing_loss, matched
from tiny_train import run
from triangle import CUT_OUT

CPU = torch.device("cpu")


def straight(*ends):
    ends = torch.tensor(ends, dtype=torch.float32)
    return ends[:, :1].lerp(ends[:, 1:], torch.linspace(0, 1, 4)[:, None])


def test_pairs_train_the_tracer_and_then_its_refiner(pipe, tmp_path):
    (tmp_path / "pictures").mkdir()
    for angle in (0, 40, 80):
        CUT_OUT.rotate(angle).save(tmp_path / f"pictures/{angle}.png")
    Image.new("RGB", (9, 9)).save(tmp_path / "pictures/blank.png")
    report = prepare_pairs([str(tmp_path / "pictures")], tmp_path / "pairs", CPU)
    assert (report.counts["added"], report.counts["skipped"]) == (3, 1)
    SketchFlowPipeline.from_pretrained(tracer=None, refiner=None).save_pretrained(tmp_path / "text")
    for only, start in (("tracer", "text"), ("refiner", "tracer")):
        run(
            tmp_path / "pairs",
            tmp_path / only,
            "--only",
            only,
            "--init",
            tmp_path / start,
            "--steps",
            3,
        )
    trained = SketchFlowPipeline.from_pretrained(tmp_path / "refiner")
    assert trained.tracer.strokes_out.weight.any()
    assert not torch.equal(trained.tracer.strokes_out.weight, trained.refiner.strokes_out.weight)
    assert torch.equal(*(next(p.decoder.parameters()) for p in (trained, pipe)))


def test_reading_order_ignores_where_the_outline_began():
    corners = torch.tensor([[0.0, -1], [-1, 1], [1, 1], [0, -1]])
    outline = corners[:-1, None].lerp(corners[1:, None], torch.linspace(0, 1, 4)[:, None])
    marks = torch.tensor([0.2, 0.5])[:, None, None].expand(2, 4, 2)
    shuffled = torch.cat([outline.roll(1, dims=0), marks.flip(0)])
    assert torch.equal(in_reading_order(shuffled[None])[0], torch.cat([outline, marks]))


def test_a_mirrored_outline_runs_the_same_way_round():
    corners = torch.tensor([[0.0, -1], [-1, 1], [1, 1], [0, -1]])
    outline = corners[:-1, None].lerp(corners[1:, None], torch.linspace(0, 1, 4)[:, None])[None]
    assert torch.allclose(in_reading_order(mirrored(outline)), outline, atol=1e-6)


def test_a_turned_pair_keeps_its_strokes_on_its_picture(seed):
    corners = torch.tensor([[-0.3, -1], [-0.8, 1], [0.8, 0.4], [-0.3, -1]])
    curves = corners[:-1, None].lerp(corners[1:, None], torch.linspace(0, 1, 4)[:, None])
    curves = curves.expand(8, -1, -1, -1)
    maps = rasterise(curves, 64, 0.06)[:, None]
    features = F.avg_pool2d(maps, 4).permute(0, 2, 3, 1)
    moved, features, maps = transformed(random_turns(8, seed()), curves, features, maps)
    assert torch.allclose(moved.abs().amax(dim=(1, 2, 3)), torch.ones(8), atol=1e-4)
    assert (moved - curves).abs().mean() > 0.1
    ink = rasterise(moved, 64, 0.06)
    assert F.cosine_similarity(ink.flatten(1), maps.flatten(1)).min() > 0.8
    assert F.cosine_similarity(F.avg_pool2d(ink, 4).flatten(1), features.flatten(1)).min() > 0.7


def test_pairs_with_two_maps_train_beside_pairs_with_three(tmp_path):
    curves = straight([(-1, 0.5), (1, 0.5)]).expand(2, 32, 4, 2).contiguous()
    (tmp_path / "pairs").mkdir()
    for count in (2, 3):
        shard = {
            "curves": curves,
            "features": torch.zeros(2, 16, 16, 384).half(),
            "maps": torch.full((2, count, 64, 64), 0.25).half(),
            "key": torch.arange(2) + 2 * count,
            "held_out": torch.zeros(2, dtype=torch.bool),
        }
        add_shard(tmp_path / "pairs", shard, {"kind": "pairs", "encoder": "any"})
    older, newer = Pairs(tmp_path / "pairs").rows("maps", [0, 2])
    assert (older[:2] == 0.25).all() and (newer == 0.25).all()
    assert older[2].sum(dim=1).argmax() == int(32 * (1 + 0.5 * FILL))
    for model in ("default", "hybrid"):
        options = "--only", "tracer", "--init", model, "--steps", 1, "--batch-size", 4
        run(tmp_path / "pairs", tmp_path / model, *options)
        before, after = (SketchFlowPipeline.from_pretrained(m) for m in (model, tmp_path / model))
        assert not torch.equal(before.tracer.strokes_out.weight, after.tracer.strokes_out.weight)


def test_the_map_of_strong_lines_leaves_texture_out():
    picture = Image.new("RGBA", (320, 320))
    pen = ImageDraw.Draw(picture)
    pen.ellipse((10, 10, 310, 310), "wheat")
    for x, y in np.random.default_rng(0).uniform(60, 250, (200, 2)):
        pen.line((x, y, x + 9, y + 9), "brown", 3)
    _, every, strong = picture_maps(find_subject(picture, CPU))[:, 14:50, 14:50] > 0.1
    assert 0 < strong.sum() < every.sum() / 2


def test_a_line_that_is_left_out_pulls_the_nearest_stroke_toward_it():
    maps = torch.zeros(1, 2, 64, 64)
    maps[:, 1, 20:44, 56] = 1
    points = torch.tensor([[-0.5, 0], [0.5, 0]]).view(1, 2, 1, 2)
    far, near = pulls(line_points(maps), points)[0]
    amount, right, down = near[:3]
    assert not far.any() and amount > 0 and right > 1 and abs(down) < 1e-3


def test_the_walk_goes_once_round_the_outline_from_its_top():
    y, x = torch.meshgrid(*[(torch.arange(64) + 0.5) / 32 - 1] * 2, indexing="ij")
    disc = (x.hypot(y) < FILL).float()
    walk, nothing = outline_walk(torch.stack([disc, 0 * disc]), 32).unflatten(2, (-1, 4, 2))
    starts = walk[: LAPS[0], 0, 0]
    assert starts.norm(dim=1).tolist() == pytest.approx([1] * LAPS[0], abs=0.05)
    assert starts[0, 1] < -0.9 and starts[LAPS[0] // 4, 0] < -0.9
    assert not walk[LAPS[0] + 1 :, 0].any() and not nothing.any()


def test_strokes_are_matched_whatever_their_order_and_direction(seed):
    curves = 2 * torch.randn(3, 32, 4, 2, generator=seed())
    shuffled = curves[:, torch.randperm(32, generator=seed())]
    shuffled[:, ::2] = shuffled[:, ::2].flip(2)
    assert torch.equal(matched(curves + 0.01, shuffled), curves)


def test_coverage_measures_ink_however_it_is_cut_into_strokes():
    whole = straight([(-1, 0), (1, 0)])[None]
    parts = straight([(-1, 0), (0, 0)], [(1, 0), (0, 0)])[None]
    assert coverage_loss(parts, whole) == pytest.approx(0, abs=1e-6)
    assert coverage_loss(parts + torch.tensor([0, 0.1]), whole) == pytest.approx(0.15)


def test_crossing_counts_travel_across_a_line_and_not_along_it():
    line = straight([(-1, 0), (1, 0)])[None]
    assert crossing_loss(straight([(0.8, 0.1), (-0.5, 0.1)])[None], line) < 1e-6
    assert crossing_loss(straight([(0, -0.1), (0.5, 0.2)])[None], line) == pytest.approx(0.3)
    curl = torch.tensor([[[[0, 0], [0.2, 0.2], [-0.2, 0.2], [0, 0]]]])
    assert crossing_loss(curl, line) == pytest.approx(0.3, abs=0.01)
