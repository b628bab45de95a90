"""A picture made ready for tracing: cut out, centred, and searched for lines."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from ..networks.dino import features_and_attention
from ..sketch.geometry import Stroke
from ..sketch.pictures import on_white, squared
from ..sketch.render import FILL, LINE_WIDTH, render
from .face_lines import ALONG, LOOP, View, as_pairs
from .landmarks import EYE, find_faces, heat_of
from .lines import chains, dark_spots, inner_edges, outlines

SIZE = 384
FEATURE_SIZE = 224
FACE_ZOOM = 2  # a face is often a small part of its picture
EYE_LIKE, MAX_LONE_EYES = 0.12, 3
OUTLINE_CLEARANCE = 6  # pixels; an edge nearer than this would double the outline
JAW_IMPORTANCE = 2.0


@dataclass
class Subject:
    """Maps are (SIZE, SIZE), and lines are in the [-1, 1] frame."""

    pixels: Tensor  # (FEATURE_SIZE, FEATURE_SIZE, 3), on white
    features: Tensor  # (16, 16, 384)
    mask: np.ndarray
    attention: np.ndarray
    importance: np.ndarray  # of a line through each pixel
    outlines: list[Stroke]
    details: list[Stroke]
    marks: list[np.ndarray]  # the curves of each facial feature, the most needed first

    def line_map(self) -> np.ndarray:
        """Where lines belong, from 0 to 1."""
        outline, details = (drawn(lines) for lines in (self.outlines, self.details))
        return np.maximum(outline, details * self.importance.clip(0, 1)).astype(np.float32)


def drawn(lines: list[Stroke], pixels: float = 2.7) -> np.ndarray:
    return 1 - render(lines, SIZE, pixels / SIZE) / 255


def to_frame(pixels: np.ndarray) -> Stroke:
    return (pixels / (SIZE / 2) - 1) / FILL


def sample_map(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(
        ((points * FILL + 1) * (SIZE / 2)).round().clip(0, SIZE - 1).astype(int), -1, 0
    )
    return values[y, x]


def centred(cut: Image.Image, size: int = SIZE) -> Image.Image:
    inner = round(size * FILL)
    box = cut.getchannel("A").point(lambda alpha: 255 * (alpha > 127)).getbbox()
    canvas = Image.new("RGBA", (size, size))
    canvas.paste(squared(cut.crop(box), inner), ((size - inner) // 2,) * 2)
    return canvas


def _enlarged(grid: Tensor) -> np.ndarray:
    values = cv2.resize(grid.cpu().numpy(), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC).clip(0)
    return values / (np.percentile(values, 97) + 1e-9)


def _lone_eyes(pixels: np.ndarray, features: Tensor, depth: np.ndarray) -> list[np.ndarray]:
    """Loops on the dark spots that look like eyes, for a face in profile, a toy or a bird."""
    spots = dark_spots(pixels)
    x, y = spots[:, :2].T.astype(int)
    likeness = cv2.resize(heat_of(features)[..., EYE], (SIZE, SIZE))[y, x]
    scores = spots[:, 3] * likeness * (likeness > EYE_LIKE) * (depth[y, x] > 1.8 * spots[:, 2])
    eyes: list[np.ndarray] = []
    for spot in spots[np.argsort(-scores)[: np.sum(scores > 0.4 * scores.max(initial=0))]]:
        if all(np.hypot(*(spot - eye)[:2]) > 3 * (spot + eye)[2] for eye in eyes):
            eyes.append(spot)
    return [to_frame(eye[:2] + eye[2] * as_pairs(LOOP)) for eye in eyes[:MAX_LONE_EYES]]


def _faces(cut: Image.Image, features: Tensor) -> tuple[list[np.ndarray], list[Stroke], np.ndarray]:
    """Their features' curves, people's jaws and hairlines, and the area that these account for."""
    large = on_white(centred(cut, FACE_ZOOM * SIZE))
    marks, rims, area = [], [], np.zeros((SIZE, SIZE), np.uint8)
    for face in find_faces(large, features):
        view = View(np.asarray(large.convert("L")), face)
        marks += [to_frame(c / FACE_ZOOM) for c in view.features(LINE_WIDTH * large.width)]
        rim = view.rim() / FACE_ZOOM
        cv2.fillPoly(area, [rim.astype(np.int32)], [1])
        rims += [to_frame(rim)] * face.is_person
    return marks, rims, area.astype(bool)


def find_subject(cut: Image.Image, device: torch.device, outlined: bool = True) -> Subject:
    """`cut` is the subject on transparency. A whole picture's edge is not to be `outlined`."""
    small = centred(cut)
    flat, mask = on_white(small), cv2.GaussianBlur(np.asarray(small)[..., 3], (0, 0), 2) > 110
    if not (outer := [to_frame(line) for line in outlines(mask)]):
        raise ValueError("the picture has no shape large enough to trace")
    pixels = torch.tensor(np.asarray(flat.resize((FEATURE_SIZE,) * 2)), device=device) / 255
    features, attended = features_and_attention(pixels)
    attention, depth = _enlarged(attended), ndimage.distance_transform_edt(mask)
    thin, contrast = inner_edges(np.asarray(flat))
    # Features change between parts, such as an eye and a cheek, but not across a texture.
    down, across = torch.gradient(F.normalize(features, dim=-1), dim=(0, 1))
    change = down.norm(dim=-1) + across.norm(dim=-1)
    importance = contrast * (0.1 + _enlarged(change) ** 2 + attention.clip(0, 1.5)) / 3

    face_marks, rims, on_faces = _faces(cut, features)
    on_rims = drawn(rims, 2 * OUTLINE_CLEARANCE) > 0.5
    thin &= (depth > OUTLINE_CLEARANCE) & ~on_faces & ~on_rims
    importance[drawn(rims, 8) > 0.5] = JAW_IMPORTANCE
    details = [*rims, *map(to_frame, chains(thin, min_pixels=10))]
    if not (outlined or details):
        raise ValueError("the picture has no lines to trace")
    # Where the picture or the cut-out ends at the nose, a mouth would hang in the air.
    marks = [mark for mark in face_marks if sample_map(mask, ALONG @ mark).mean() > 0.5]
    marks = marks or _lone_eyes(np.asarray(flat), features, depth)
    lines = outer * outlined, details
    return Subject(pixels, features, mask, attention, importance, *lines, marks)
