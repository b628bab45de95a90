"""Tracing pictures of line drawings."""

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

from samples import HOUSE, house_picture
from sketchflow import Sketch
from sketchflow.evaluation.shapes import chamfer
from sketchflow.sketch.geometry import length
from sketchflow.tracing.paper import find_ink

WINDOW = np.array([(150, 130), (180, 130), (180, 170), (150, 170), (150, 130)])


def page(ink=0, width=4):
    paper = Image.new("L", (900, 900), 245)
    for stroke in HOUSE:
        ImageDraw.Draw(paper).line((2.5 * stroke + 120).ravel().tolist(), ink, width)
    return paper


def unevenly_lit():
    y, x = np.indices((900, 900)) / 900
    light = 0.95 - 0.3 * x - 0.2 * np.exp(-((x - 0.6) ** 2 + (y - 0.6) ** 2) / 0.03)
    grain = np.random.default_rng(0).normal(0, 3, x.shape)
    return Image.fromarray((page(90) * light + grain).clip(0, 255).astype(np.uint8))


def scanned(edge, offset):
    paper = page()
    ImageDraw.Draw(paper).line([(offset, 0), (offset, 899 - offset), (899, 897)], edge, 12 - offset)
    return paper


def on_a_table():
    table = Image.fromarray(skimage.data.gravel() // 3).resize((1100, 1100))
    paper = page().convert("LA").rotate(1, expand=True)
    table.paste(paper, (90, 90), paper)
    return table


PAGES = {
    "white": house_picture,
    "transparent": lambda: house_picture((0, 0, 0, 0)),
    "brown": lambda: house_picture((205, 195, 170)),
    "faint pencil": lambda: page(215, 2),
    "chalk": lambda: page().point(lambda value: 255 - value),
    "uneven light": unevenly_lit,
    "scanner's black edge": lambda: scanned(20, 0),
    "scanner's thin shadow": lambda: scanned(150, 9),
    "on a table": on_a_table,
}


def ink_of(sketch):
    return sum(map(length, sketch.strokes))


@pytest.mark.parametrize("name", PAGES)
def test_a_line_drawing_comes_back_whole_as_centre_lines(pipe, name):
    traced, drawn = pipe.trace(PAGES[name]()).sketches[0], Sketch(HOUSE)
    assert ink_of(traced) == pytest.approx(ink_of(drawn), rel=0.15)
    assert chamfer([traced], [drawn]) < 0.02
    assert len(traced.strokes) <= len(HOUSE) + 2


def test_a_filled_area_is_outlined(pipe):
    paper = page()
    ImageDraw.Draw(paper).polygon((2.5 * WINDOW + 120).ravel().tolist(), 20)
    traced, drawn = pipe.trace(paper).sketches[0], Sketch([*HOUSE, WINDOW])
    assert ink_of(traced) == pytest.approx(ink_of(drawn), rel=0.1)
    assert chamfer([traced], [drawn]) < 0.02


def test_a_drawing_takes_as_many_strokes_as_it_needs_unless_told(pipe):
    paper = Image.new("L", (900, 900), 255)
    for x, y in 50 + 60 * np.indices((13, 13)).T.reshape(-1, 2):
        ImageDraw.Draw(paper).line([(x, y), (x + 30, y + 30)], 0, 2)
    assert len(pipe.trace(paper).sketches[0].strokes) == 169
    assert len(pipe.trace(paper, 20).sketches[0].strokes) == 20


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee", "rocket"])
def test_a_photo_is_not_taken_for_a_drawing(name):
    assert find_ink(getattr(skimage.data, name)()) is None


def test_a_large_thing_beside_some_lines_is_not_taken_for_a_drawing():
    desk = page().point(lambda value: 255 - value).resize((400, 400)).crop((0, 0, 900, 900))
    desk = desk.point(lambda value: max(value, 10))
    ImageDraw.Draw(desk).rectangle((420, 420, 820, 820), 230)
    assert find_ink(np.asarray(desk.convert("RGB"))) is None


def test_a_thing_beside_a_faint_pattern_is_not_taken_for_a_drawing():
    desk = Image.new("RGB", (512, 512), (60, 60, 60))
    pen = ImageDraw.Draw(desk)
    for x in range(30, 480, 18):
        pen.line([(x, 30), (x + 8, 120)], (90, 90, 90), 2)
    pen.ellipse((160, 230, 350, 420), "gold")
    assert find_ink(np.asarray(desk)) is None
