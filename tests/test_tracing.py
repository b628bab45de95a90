import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image, ImageDraw

from sketchflow import Sketch
from sketchflow.evaluation.shapes import chamfer
from sketchflow.sketch.geometry import length, space_evenly
from sketchflow.sketch.render import render
from sketchflow.tracing.details import STEPS, share_out
from sketchflow.tracing.optimiser import optimise
from sketchflow.tracing.placement import place_strokes, split_to
from sketchflow.tracing.rasteriser import rasterise, sample_curves
from sketchflow.tracing.subject import find_subject
from triangle import CUT_OUT, TRIANGLE, triangle_on

CPU = torch.device("cpu")


def test_rasteriser_agrees_with_the_renderer(seed):
    curves = torch.rand(1, 6, 4, 2, generator=seed()) * 2 - 1
    ours = rasterise(curves, 224)[0].numpy()
    theirs = 1 - render(list(sample_curves(curves[0], 100).numpy())) / 255
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.93
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.05)


def test_rasteriser_gradients(seed):
    curves = (
        torch.rand(1, 2, 4, 2, generator=seed(), dtype=torch.float64) * 2 - 1
    ).requires_grad_()
    assert torch.autograd.gradcheck(lambda c: rasterise(c, 16, 0.1, segments=5), curves, atol=1e-4)


def test_regions_get_a_minimum_and_the_rest_by_attention():
    assert share_out(np.array([0, 0, 0, 0, 1, 3.0]), 18).tolist() == [1, 1, 1, 1, 4, 10]


def test_splitting_changes_no_line():
    curve = np.array([[[-1, 0], [0, 1], [0.5, -1], [1, 0]]])
    assert chamfer([Sketch(STEPS @ curve)], [Sketch(STEPS @ split_to(curve, 5))]) < 0.005


def test_the_optimiser_pulls_displaced_strokes_back():
    subject = find_subject(CUT_OUT, CPU)
    displaced = place_strokes(subject, 12, np.random.default_rng(0))[0] * 0.95
    sketches = [
        Sketch((STEPS @ curves).clip(-1, 1))
        for curves in (displaced, optimise(displaced, subject, np.random.default_rng(0)))
    ]
    before, after = chamfer([Sketch(STEPS @ displaced / 0.95)], sketches)[0]
    assert after < before / 2


@pytest.mark.parametrize("count", [4, 128])
def test_any_stroke_count(pipe, count):
    traced = pipe.trace(CUT_OUT, count).sketches[0]
    assert len(traced.strokes) == count
    assert chamfer([traced], [TRIANGLE]) < 0.06


def test_the_background_is_ignored_and_the_outline_comes_first(pipe, seed):
    traced = pipe.trace(triangle_on(on_gravel((320, 320))), 16, seed()).sketches[0]
    assert chamfer([traced], [TRIANGLE]) < 0.07
    corners = np.concatenate(traced.strokes[:3])
    assert np.linalg.norm(corners - traced.strokes[-1].mean(axis=0), axis=1).max() > 0.5


@pytest.mark.parametrize("method", ["network", "polished"])
def test_the_shipped_network_follows_the_picture(pipe, seed, method):
    disc = Image.new("RGBA", (320, 320))
    ImageDraw.Draw(disc).ellipse((20, 110, 300, 210), "navy")
    sketches = [pipe.trace(p, generator=seed(), method=method).sketches[0] for p in (CUT_OUT, disc)]
    to_triangle = chamfer(sketches, [TRIANGLE])[:, 0]
    assert to_triangle[0] < 0.7 * to_triangle[1]


def on_gravel(size):
    ground = np.random.default_rng(0).integers(90, 170, (40, 40, 3)) * [0.6, 1, 0.5]
    return Image.fromarray(ground.astype(np.uint8)).resize(size)


@pytest.mark.parametrize(
    ("choice", "wanted"),
    [
        ({"point": (600, 760)}, 0),
        ({"point": (1800, 640)}, 1),
        ({"box": (240, 200, 1040, 1040)}, 0),
        ({"box": (1400, 280, 2200, 1000)}, 1),
    ],
)
def test_a_point_or_a_box_picks_the_subject(pipe, seed, choice, wanted):
    photo = triangle_on(on_gravel((640, 320)))
    ImageDraw.Draw(photo).ellipse((370, 80, 530, 240), "gold")
    turn = np.linspace(0, 2 * np.pi, 60)
    shapes = [TRIANGLE, Sketch([np.column_stack([np.cos(turn), np.sin(turn)])])]
    # Larger than the working copy, since the choice is in the picture's own pixels.
    traced = pipe.trace(photo.resize((2560, 1280)), 8, seed(), **choice).sketches
    assert chamfer(traced, shapes)[0, wanted] < 0.08


def test_a_whole_picture_keeps_its_background_and_gets_no_frame(pipe, seed):
    photo = Image.new("RGB", (640, 320), "skyblue")
    ImageDraw.Draw(photo).rectangle((0, 280, 640, 320), "green")
    traced = pipe.trace(triangle_on(photo), 16, seed(), whole=True).sketches[0]
    points = np.concatenate(traced.strokes)
    right = points[points[:, 0] > 0.2]
    assert len(right) and np.ptp(right[:, 1]) < 0.1  # there, the horizon alone


def test_a_clear_margin_round_a_photo_is_not_its_subject(pipe, seed):
    framed = Image.new("RGBA", (400, 400))
    framed.paste(triangle_on(on_gravel((320, 320))), (40, 40))
    assert chamfer(pipe.trace(framed, 16, seed()).sketches, [TRIANGLE]) < 0.07


def test_many_strokes_repeat_no_line_and_keep_edges_straight(pipe, seed):
    strokes = pipe.trace(CUT_OUT, 128, seed()).sketches[0].strokes
    assert sum(map(length, strokes)) < 1.15 * length(TRIANGLE.strokes[0])
    base = np.concatenate([space_evenly(stroke, 9) for stroke in strokes])
    x, y = base[(base[:, 1] > 0.85) & (abs(base[:, 0]) < 0.7)].T
    assert np.abs(np.polyval(np.polyfit(x, y, 1), x) - y).max() < 0.03


def test_a_face_gets_its_features_where_they_are():
    # The probe learns from this portrait, so it is mirrored, tilted and made small here.
    head = Image.fromarray(skimage.data.astronaut()[:256, 100:356]).rotate(12)
    cut = head.transpose(Image.Transpose.FLIP_LEFT_RIGHT).resize((150, 150)).convert("RGBA")
    marks = find_subject(cut, CPU).marks
    eyes_mouth_nose = np.array([(147, 100), (102, 102), (123, 145), (124, 129)]) @ [1, 1j]
    wanted = -((eyes_mouth_nose / 128 - 1 - 1j) * np.exp(-1j * np.radians(12))).conj()
    found = [(STEPS @ mark).mean(axis=(0, 1)) @ [1, 1j] for mark in marks[:4]]
    assert np.abs(found - wanted).max() < 0.08


def test_a_face_that_is_cut_off_at_the_nose_gets_no_mouth_below_it():
    cat = Image.fromarray(skimage.data.chelsea()[:262, 60:400]).convert("RGBA")
    found = find_subject(cat, CPU)
    lowest = max((STEPS @ mark)[..., 1].mean() for mark in found.marks)
    assert len(found.marks) >= 4 and lowest < found.outlines[0][:, 1].max()


def test_bad_requests_name_the_cause(pipe):
    for blank in (Image.new("RGB", (64, 64), "grey"), Image.new("RGBA", (64, 64))):
        with pytest.raises(ValueError, match="blank"):
            pipe.trace(blank)
    with pytest.raises(ValueError, match="from 4 to 128"):
        pipe.trace(CUT_OUT, 129)
    with pytest.raises(ValueError, match="draws 32 strokes"):
        pipe.trace(CUT_OUT, 16, method="network")
    for choice, cause in (
        ({"point": (321, 0)}, "the point's x"),
        ({"box": (1, 2)}, "left, top, right, bottom"),
        ({"box": (200, 0, 100, 100)}, "wrong way round"),
        ({"point": (1, 1), "whole": True}, "cannot go with"),
    ):
        with pytest.raises(ValueError, match=cause):
            pipe.trace(CUT_OUT, **choice)
