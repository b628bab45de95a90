"""A picture to trace, and the sketch that it should give."""

from PIL import Image, ImageDraw

from sketchflow import Sketch

CORNERS = [(70, 250), (150, 60), (250, 250), (70, 250)]
TRIANGLE = Sketch([CORNERS])


def triangle_on(background):
    picture = background.convert("RGBA")
    ImageDraw.Draw(picture).polygon(CORNERS, "crimson")
    ImageDraw.Draw(picture).ellipse((145, 180, 165, 200), "black")
    return picture


CUT_OUT = triangle_on(Image.new("RGBA", (320, 320)))
