import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from sketchflow import Sketch
from sketchflow.decoders.points.cleanup import clean_strokes
from sketchflow.decoders.ruling import is_ruled, rule
from sketchflow.sketch.blending import blends
from sketchflow.sketch.centre_lines import centre_lines
from sketchflow.sketch.clipping import inside, outside
from sketchflow.sketch.curves import TOLERANCE, bernstein, fit_curves
from sketchflow.sketch.geometry import (
    beginning,
    fit_to_frame,
    from_vertices,
    length,
    simplify,
    space_evenly,
)
from sketchflow.sketch.hand import as_drawn, in_drawing_order
from sketchflow.sketch.points import allocate, to_points
from sketchflow.sketch.render import render

coordinates = st.floats(-1, 1, width=32)
strokes = st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=12).map(np.array)
drawings = st.lists(strokes, min_size=1, max_size=12)
TURN = np.linspace(0, 2 * np.pi, 200)
CIRCLE = np.column_stack([np.cos(TURN), np.sin(TURN)])


def farthest(points, line):
    return KDTree(space_evenly(line, 20_000)).query(points)[0].max()


@given(st.lists(st.floats(0, 100), min_size=1, max_size=128))
def test_allocation_spends_every_point_and_gives_each_stroke_two(lengths):
    counts = allocate(np.array(lengths), 256)
    assert counts.sum() == 256
    assert counts.min() >= 2


def test_allocation_follows_length():
    assert allocate(np.array([1.0, 3.0]), 10).tolist() == [3, 7]


@given(drawings)
def test_resampling_keeps_order_ends_and_path(drawing):
    for before, after in zip(drawing, from_vertices(to_points(drawing)), strict=True):
        assert np.allclose(before[[0, -1]], after[[0, -1]], atol=1e-5)
        assert farthest(after, before) < 2e-3


def test_resampled_points_are_evenly_spaced():
    points = to_points([np.array([[0, 0], [0.1, 0], [1, 0]])])
    assert np.allclose(np.diff(points[:, 0]), 1 / 255, atol=1e-6)


def test_too_many_strokes_keeps_the_longest():
    drawing = [np.array([[0, i / 300], [i / 300, i / 300]]) for i in range(300)]
    assert np.isclose(min(map(length, from_vertices(to_points(drawing)))), 172 / 300)


@given(drawings, st.floats(0.01, 1000), st.floats(-1000, 1000))
def test_fitting_ignores_position_and_scale(drawing, scale, shift):
    drawing = [*drawing, np.array([[0, 0], [0.5, 0.2]])]
    fitted = np.concatenate(fit_to_frame(drawing))
    assert np.isclose(np.abs(fitted).max(), 1)
    assert np.allclose(fitted.min(axis=0), -fitted.max(axis=0))
    assert np.allclose(fitted, np.concatenate(fit_to_frame([s * scale + shift for s in drawing])))


@given(drawings, st.floats(0, 1))
def test_the_beginning_has_its_share_of_the_ink(drawing, share):
    ink = sum(map(length, drawing))
    assert np.isclose(sum(map(length, beginning(drawing, share))), share * ink)


@given(strokes)
def test_simplifying_keeps_the_ends_and_stays_near(stroke):
    simple = simplify(stroke, 0.01)
    assert np.allclose(simple[[0, -1]], stroke[[0, -1]], atol=1e-6)
    assert farthest(stroke, simple) < 0.012


@given(drawings)
def test_curves_follow_their_strokes(drawing):
    for stroke, curves in zip(drawing, fit_curves(drawing), strict=True):
        assert np.allclose(curves[1:, 0], curves[:-1, 3])
        line = (bernstein(np.linspace(0, 1, 50)) @ curves).reshape(-1, 2)
        assert max(farthest(line, stroke), farthest(stroke, line)) < 2.5 * TOLERANCE


def test_a_circle_takes_few_curves():
    assert len(fit_curves([CIRCLE])[0]) <= 8


def test_cleaning_closes_loops_and_removes_jitter_joins_and_specks():
    points = to_points([CIRCLE[:-3], np.array([[0.5, 0.5]]), np.array([[-0.5, 0], [0.5, 0]])])
    points[:, :2] += np.random.default_rng(0).normal(0, 0.003, (256, 2))
    points[:, 2] = 1
    loop, line = clean_strokes(points)
    assert np.allclose(loop[0], loop[-1])
    assert len(line) <= 4


def test_ruling_makes_sides_level_and_loops_round():
    rng = np.random.default_rng(0)
    box = space_evenly(np.array([[-1, -0.5], [1, -0.45], [0.96, 0.5], [-1, 0.5], [-1, -0.5]]), 150)
    box, ring = (line + rng.normal(0, 0.004, line.shape) for line in (box, CIRCLE[::4] / 3))
    box[-1], ring[-1] = box[0], ring[0]
    assert not is_ruled(to_points([box]))
    assert is_ruled(to_points([rule(box)]))
    assert farthest(rule(box), box) < 0.05
    assert np.ptp(np.hypot(*(rule(ring) - rule(ring)[:-1].mean(axis=0)).T)) < 1e-3


@given(strokes)
def test_ruling_stays_near_the_stroke_and_keeps_it_closed(stroke):
    assert farthest(rule(stroke), stroke) < 0.3
    loop = rule(np.vstack([stroke, stroke[:1]]))
    assert np.allclose(loop[0], loop[-1])


def test_simplifying_refuses_points_that_are_not_numbers():
    with pytest.raises(ValueError, match="finite"):
        simplify(np.array([[0, 0], [np.nan, 1], [1, 0], [2, 2]]), 0.01)


@given(drawings)
def test_clipping_shares_out_the_ink(drawing):
    disc = shapely.Point(0.1, 0.2).buffer(0.613)
    within, beyond = inside(drawing, disc), outside(drawing, disc)
    assert np.isclose(sum(map(length, within + beyond)), sum(map(length, drawing)))
    assert all(np.hypot(*(s - [0.1, 0.2]).T).max() < 0.614 for s in within)
    assert all(np.hypot(*(s - [0.1, 0.2]).T).min() > 0.61 for s in beyond)


@given(drawings)
def test_a_hand_changes_order_and_direction_but_no_line(drawing):
    assert np.allclose(sorted(map(length, in_drawing_order(drawing))), sorted(map(length, drawing)))


def test_a_loop_is_drawn_from_its_top_anticlockwise():
    loop = np.vstack([CIRCLE[:-1], CIRCLE[:1]])
    for drawn in map(as_drawn, (loop, loop[::-1])):
        assert drawn[0, 1] < -0.9 and drawn[10, 0] < drawn[0, 0]


def test_centre_lines_go_straight_through_a_crossing():
    cross = [np.array([[-0.8, -0.6], [0.8, 0.6]]), np.array([[-0.8, 0.6], [0.8, -0.6]]), CIRCLE]
    found = centre_lines(render([*cross[:2], 0.15 * CIRCLE + [0, 0.8]], 200, 0.03) < 128, 8)
    assert np.allclose(sorted(length(s) / 90 for s in found), [0.3 * np.pi, 2, 2], atol=0.1)


def test_a_blend_slides_like_strokes_and_shrinks_the_odd_one():
    line, dot = np.array([[-1, 0], [1, 0.0]]), 0.1 * CIRCLE + [0, -0.8]
    middle, end = blends([line, dot], [line[::-1] + [0, 0.2]], [0.5, 1])
    assert np.allclose(middle[0][[0, -1]], line + [0, 0.1])
    assert np.isclose(length(middle[1]), length(dot) / 2, rtol=0.01) and len(end) == 1


@given(st.integers(0, 10_000))
def test_a_sketch_that_fills_its_frame_loads_from_its_own_svg_in_place(tmp_path_factory, seed):
    wobble = 1 + 0.1 * np.sin(np.outer(TURN, np.random.default_rng(seed).uniform(1, 6, 2)))
    ring = fit_to_frame([CIRCLE * wobble])[0]
    path = tmp_path_factory.getbasetemp() / "ring.svg"
    Sketch([ring]).save(path)
    assert farthest(Sketch.load(path, fit=False).strokes[0], ring) < 0.025
