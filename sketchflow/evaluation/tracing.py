"""The section on tracing photos."""

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from ..networks.clip import IMAGE_SIZE
from ..noise import seeded
from ..sketch.geometry import length
from ..sketch.pictures import on_white, read_picture, squared
from ..sketch.sketch import Sketch
from ..tracing import METHODS
from ..tracing.choice import Choice
from ..tracing.cutout import cut_out
from ..tracing.lines import chains
from ..tracing.placement import place_strokes, to_sketch
from ..tracing.subject import centred, find_subject
from . import inception
from .study import Row, Study

STROKES, MORE_STROKES = 32, (64, 128)
OWN_BY_CLIP, OWN_BY_INCEPTION = "own photo (CLIP)", "own photo (Inception)"


def longest_canny_contours(picture: Image.Image) -> Sketch:
    grey = cv2.GaussianBlur(np.asarray(on_white(picture).convert("L")), (0, 0), 1.5)
    lines = chains(cv2.Canny(grey, 50, 100) > 0, min_pixels=2)
    return Sketch(sorted(lines, key=length, reverse=True)[:STROKES] or [np.zeros((1, 2))])


def _placed(cut: Image.Image, device: torch.device) -> Sketch:
    return to_sketch(place_strokes(find_subject(cut, device), STROKES, np.random.default_rng(0))[0])


def _pixels(pictures: list[Image.Image], size: int) -> np.ndarray:
    return np.stack([np.asarray(on_white(squared(picture, size))) for picture in pictures])


def own_photo_rate(sketches: Tensor, photos: Tensor, rivals: Tensor) -> float:
    # Centred, since all sketches resemble each other more than any photo.
    drawn, wanted = (F.normalize(f - f.mean(dim=0)) for f in (sketches, photos))
    picks = (drawn @ wanted.T).masked_fill(~rivals, -torch.inf).argmax(dim=1)
    return float((picks == torch.arange(len(picks))).float().mean())


def tracing(study: Study) -> list[Row]:
    """32 strokes a photo; 'own photo' picks among the cut-out subjects of its category"""
    pipe, photos = study.pipe, study.photos[:: study.size(1, 6)]
    pictures, names = [read_picture(path) for path, _ in photos], [name for _, name in photos]
    cuts = [cut_out(picture, Choice(), pipe.device) for picture in pictures]
    subjects = list(map(centred, cuts))
    by_inception = inception.picture_features(_pixels(subjects, inception.SIZE))
    by_clip = pipe.clip.encode_pixels(_pixels(subjects, IMAGE_SIZE)).cpu()
    rivals = torch.tensor([[a == b for b in names] for a in names])

    def traced(method: str, count: int) -> Iterable[Sketch]:
        return (pipe.trace(picture, count, seeded(0), method).sketches[0] for picture in pictures)

    methods: dict[str, Iterable[Sketch]] = {
        "Canny": map(longest_canny_contours, pictures),
        "Canny on the cut-out": map(longest_canny_contours, subjects),
        "placed only": (_placed(cut, pipe.device) for cut in cuts),
        "image prompt": pipe(image=pictures, generator=seeded(0)).sketches,
        **{method: traced(method, STROKES) for method in METHODS[: None if pipe.tracer else 1]},
        **{f"{METHODS[0]} {count}": traced(METHODS[0], count) for count in MORE_STROKES},
    }
    table = []
    for method, drawn in methods.items():
        sketches = list(drawn)
        embedded = study.clip.sketches(sketches)
        own = {
            OWN_BY_CLIP: own_photo_rate(embedded.cpu(), by_clip, rivals),
            OWN_BY_INCEPTION: own_photo_rate(inception.features(sketches), by_inception, rivals),
        }
        table.append({"method": method, **study.judge(sketches, names), **own})
        cells = [cell for p, s in zip(pictures, sketches, strict=True) for cell in (on_white(p), s)]
        study.sheet(f"tracing-{method.lower().replace(' ', '-')}", cells, columns=14)
    chance = float((1 / rivals.sum(dim=1)).mean())
    return [*table, {"method": "chance", OWN_BY_CLIP: chance, OWN_BY_INCEPTION: chance}]
