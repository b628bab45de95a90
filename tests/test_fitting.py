"""Spending a given number of curves on lines."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from sketchflow.sketch.curves import bernstein
from sketchflow.sketch.geometry import length
from sketchflow.tracing.fitting import Fits, closest_curves

DENSE = bernstein(np.linspace(0, 1, 400))
TURN = np.linspace(0, 2 * np.pi, 600)


def petals(count):
    radius = 0.8 + 0.2 * np.cos(count * TURN)
    return np.column_stack([radius * np.cos(TURN), radius * np.sin(TURN)])


def fitted(lines, most, *price):
    return closest_curves([Fits(line, most) for line in lines], most, *price)


def farthest(line, curves):
    return KDTree(np.concatenate(DENSE @ curves)).query(line)[0].max()


def test_a_square_takes_its_four_sides_however_many_curves_there_are():
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1.0)])
    curves = fitted([corners], 9)
    assert curves == pytest.approx(np.linspace(corners[:-1], corners[1:], 4, axis=1), abs=1e-6)


def test_two_cubics_are_found_again():
    pair = np.array([[(-1, 0), (-1, 1), (0, 1), (0, 0)], [(0, 0), (0.5, 0.5), (0.5, -0.8), (1, 0)]])
    line = np.concatenate(DENSE @ pair)
    assert farthest(line, fitted([line], 2)) < 0.02


@pytest.mark.parametrize("most", [4, 7, 20])
def test_an_outline_stays_closed_with_too_few_curves(most):
    curves = fitted([petals(24)], most)
    assert 0 < len(curves) <= most
    assert curves[:, 3] == pytest.approx(np.roll(curves[:, 0], -1, axis=0), abs=1e-6)
    assert sum(map(length, DENSE @ curves)) > 4


def test_more_curves_fit_more_closely_and_a_price_saves_some():
    line = petals(6)
    misses = [farthest(line, fitted([line], most)) for most in (4, 8, 16)]
    assert misses[0] > misses[1] > misses[2]
    assert len(fitted([line], 32, 1e-3)) < len(fitted([line], 32))


def test_the_shortest_lines_are_left_out():
    lines = [np.array([(0, y), (size, y)]) for y, size in enumerate((0.5, 0.1, 0.9, 0.2))]
    assert fitted(lines, 2)[:, 0, 1].tolist() == [0, 2]


def test_a_round_line_stays_round_and_a_dot_stays():
    circle = np.column_stack([np.cos(TURN), np.sin(TURN)])
    curves = fitted([circle, np.zeros((1, 2))], 64)
    assert len(curves) < 10 and farthest(np.vstack([circle, (0, 0)]), curves) < 0.004
