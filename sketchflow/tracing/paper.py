"""The pen lines in a scan or a photo of a drawing."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.morphology import skeletonize

from ..sketch.centre_lines import centre_lines, disc
from ..sketch.geometry import Stroke, length, simplify

# As shares of the picture's longest side.
WIDEST_PEN, WIDEST_FILL, MARGIN, SPECK, NEARBY = 0.06, 0.4, 0.04, 0.004, 0.02
FAINTEST_INK, FAINTEST_FILL = 7, 50  # of 255
MAX_INK_SHARE = 0.3
OFF_THE_PAGE = 0.6  # of the paper's brightness
MAX_FILL_WEIGHT = 8  # times the darkness of all the lines
FILL_WIDTH = 3  # in pen widths


def _without_marks(grey: np.ndarray, widest: float) -> np.ndarray:
    """The paper under every dark mark up to that width. What runs off the picture is no mark."""
    reach = 1 + int(widest * max(grey.shape) / 2)
    padded, square = np.pad(grey, 2 * reach, "edge"), np.ones((2 * reach + 1,) * 2, np.uint8)
    inner = slice(2 * reach, -2 * reach)
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, square)[inner, inner]


def _grown(mask: np.ndarray, pixels: float) -> np.ndarray:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= pixels


def _touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of the mask that hold a seed."""
    parts = ndimage.label(mask, np.ones((3, 3)))[0]
    return np.isin(parts, np.unique(parts[seeds & mask]))


def _without_page_edges(ink: np.ndarray) -> np.ndarray:
    """An edge comes in from outside the picture, and never leaves its margin."""
    depth = ndimage.distance_transform_cdt(np.pad(np.ones_like(ink), 1))[1:-1, 1:-1]
    inner = _touching(ink, depth > MARGIN * max(ink.shape))
    return inner | (ink & ~_touching(ink, depth <= 2)) if inner.any() else ink


def _tone_edges(tone: np.ndarray, within: np.ndarray) -> int:
    """The length of the edges between patches of tone. Uneven light changes too slowly."""
    steps = cv2.Canny(cv2.GaussianBlur(tone, (0, 0), 1), 2 * FAINTEST_INK, 3 * FAINTEST_INK)
    return int(np.sum((steps > 0) & within))


def find_ink(picture: np.ndarray) -> np.ndarray | None:
    """The ink, if the RGB picture is mostly lines on plain paper, light or dark."""
    grey = picture.min(axis=2)
    if np.median(grey) < 100:
        grey = 255 - picture.max(axis=2)
    grey = cv2.GaussianBlur(grey, (0, 0), 0.7)
    paper, light = _without_marks(grey, WIDEST_PEN), _without_marks(grey, WIDEST_FILL)
    page = ~_grown(light < OFF_THE_PAGE * np.median(light), 4)
    fills = page & (light.astype(int) - paper > FAINTEST_FILL)
    blank = page & ~_grown(fills, 3)
    # A table lies round the page. A solid mass within it is a thing in a photo.
    rim = np.pad(np.zeros_like(page[2:, 2:]), 1, constant_values=True)
    if blank.mean() < 0.4 or not (page | _touching(~page, rim)).all():
        return None
    darkness = paper - grey
    grain = float(np.median(darkness[blank]))
    marks = blank & (darkness > cv2.threshold(darkness[blank], 0, 255, cv2.THRESH_OTSU)[0])
    if not marks.any():
        return None
    threshold = 0.4 * (np.median(darkness[marks]) - grain)
    lines = _touching(page & (darkness > grain + threshold), marks)
    clear = blank & ~_grown(lines, 3)
    # A texture is nowhere clear, and a photographed thing has more tones and edges than lines.
    is_plain = clear.any() and darkness[clear].mean() < threshold / 2
    edges = _grown(fills, 1).sum() - fills.sum()
    pen_length = skeletonize(lines & blank).sum()
    tones = _tone_edges(light - paper, blank)
    is_drawn = pen_length > 1.5 * edges and pen_length > 4 * tones
    # A thing outweighs the faint pattern of what it lies on, as no fill does its drawing.
    is_drawn &= (light - paper)[fills].sum() < MAX_FILL_WEIGHT * darkness[lines & blank].sum()
    ink = _without_page_edges(lines | fills)
    is_sparse = 0 < ink.mean() < MAX_INK_SHARE
    return ink if is_plain and is_drawn and is_sparse and threshold > FAINTEST_INK else None


def thing_at(ink: np.ndarray, point: tuple[int, int]) -> np.ndarray:
    """The ink of the one doodle that is nearest to the point."""
    doodles = ndimage.binary_fill_holes(_grown(ink, NEARBY * max(ink.shape)))
    pixels, seed = np.argwhere(doodles), np.zeros_like(ink)
    seed[tuple(pixels[np.square(pixels - point[::-1]).sum(axis=1).argmin()])] = True
    return ink & _touching(doodles, seed)


def _sharpened(line: Stroke, reach: float) -> Stroke:
    """Thinning bevels a corner. The two long sides are carried on to where they meet."""
    path = line @ [1, 1j]
    steps, kept = np.diff(path), np.ones(len(path), bool)
    sides = np.flatnonzero(abs(steps) > 2 * reach)
    for a, b in zip(sides, sides[1:], strict=False):
        turn = steps[a].conjugate() * steps[b]
        if abs(steps[a + 1 : b]).sum() < reach and abs(turn.imag) > 0.5 * abs(turn):
            kept[a + 2 : b + 1] = False
            along = ((path[b] - path[a + 1]).conjugate() * steps[b]).imag / turn.imag
            path[a + 1] += along * steps[a]
    return np.column_stack([path.real, path.imag])[kept]


def pen_lines(ink: np.ndarray) -> list[Stroke]:
    """In pixels: along the middle of each line, and round each filled area."""
    depth = cv2.distanceTransform(np.pad(ink, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius, speck = float(np.median(depth[skeletonize(ink)])), SPECK * max(ink.shape)
    cores = depth > max(FILL_WIDTH * radius, 2 * speck)
    hollow = ink & ~_touching(depth > 2 * radius, cores)
    # Closing mends the pinholes in a pencil line, which would each become a loop.
    mended = cv2.morphologyEx(hollow.astype(np.uint8), cv2.MORPH_CLOSE, disc(1)).astype(bool)
    lines = centre_lines(mended, round(2 * radius + speck))
    kept = (line for line in lines if length(line) + 2 * depth[*line[0, ::-1].astype(int)] > speck)
    return [_sharpened(simplify(line, 0.8), 3 * radius + speck) for line in kept]
