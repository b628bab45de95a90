"""Drawings, files and pictures for the tests."""

import struct

import numpy as np
from PIL import Image, ImageDraw

HOUSE = [
    np.array([[20, 100], [20, 240], [220, 240], [220, 100], [20, 100]]),
    np.array([[0, 110], [120, 0], [255, 110]]),
    np.array([[100, 240], [100, 170], [140, 170], [140, 240]]),
]


def circle(rng):
    turn = np.linspace(0, 2 * np.pi, 25)
    return [127 + np.column_stack([np.sin(turn), -np.cos(turn)]) * rng.uniform(95, 125, 2)]


def square(rng):
    return [np.array([[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]) * 220 + rng.uniform(0, 30, (5, 2))]


SHAPES = {"circle": circle, "square": square}


def bin_bytes(drawings):
    content = b""
    for strokes in drawings:
        content += struct.pack("<Q2sbIH", 1, b"US", 1, 0, len(strokes))
        for stroke in strokes:
            content += struct.pack("<H", len(stroke)) + stroke.T.astype(np.uint8).tobytes()
    return content


def write_bin(path, drawings):
    path.write_bytes(bin_bytes(drawings))
    return path


def svg(body, attributes='viewBox="0 0 256 256"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {attributes}>{body}</svg>"


def polylines(strokes):
    points = (" ".join(f"{x},{y}" for x, y in stroke) for stroke in strokes)
    return "".join(f'<polyline fill="none" stroke="black" points="{p}"/>' for p in points)


def house_picture(background="white"):
    picture = Image.new("RGBA", (320, 300), background)
    for stroke in HOUSE:
        ImageDraw.Draw(picture).line((stroke + 30).ravel().tolist(), "black", width=6)
    return picture


def same(a, b, tolerance=0.0):
    return len(a.strokes) == len(b.strokes) and all(
        s.shape == t.shape and np.abs(s - t).max() <= tolerance
        for s, t in zip(a.strokes, b.strokes, strict=True)
    )
