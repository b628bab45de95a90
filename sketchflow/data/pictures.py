"""Reading photos and other pictures, for image prompts and for tracing."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

MAX_PIXELS = 80_000_000
WORKING_SIZE = 1024
# Pillow can also open EPS, by handing it to Ghostscript to run.
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF")
SUFFIXES = tuple(".jpg .jpeg .png .webp .heic .heif .avif .gif .bmp .tif .tiff".split())

Picture = Image.Image | str | PathLike


def _to_rgba(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Converting would clip 16-bit grey to white instead of scaling it.
        image = Image.fromarray((np.asarray(image) // 257).clip(0, 255).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        source, target = (
            ImageCms.getOpenProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
        )
        image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
    return image.convert("RGBA")


def _upright(image: Image.Image, name: str) -> Image.Image:
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise ValueError(
            f"{name} is {image.width} by {image.height} pixels, "
            f"but must have from one pixel to {MAX_PIXELS // 10**6} megapixels"
        )
    image = ImageOps.exif_transpose(image)
    if image.mode != "RGB" or image.has_transparency_data:
        image = _to_rgba(image)  # plain photos are quicker to shrink first
    image.thumbnail((WORKING_SIZE, WORKING_SIZE))
    return image.convert("RGBA")


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            yield
    except Image.DecompressionBombError:
        raise ValueError(f"{name} has more than {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise ValueError(f"{name} is not a picture in one of {', '.join(FORMATS)}") from None
    except (OSError, SyntaxError, EOFError, ImageCms.PyCMSError) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut off ({error})"
        raise ValueError(f"cannot read {name}: {reason}") from None


def read_picture_file(file: Path | IO[bytes], name: str) -> Image.Image:
    register_heif_opener()
    with _decoding(name), Image.open(file, formats=FORMATS) as image:
        return _upright(image, name)


def read_picture(picture: Picture) -> Image.Image:
    """Upright RGBA, at most `WORKING_SIZE` on its longest side."""
    if isinstance(picture, str | PathLike):
        return read_picture_file(Path(picture), str(picture))
    if not isinstance(picture, Image.Image):
        raise ValueError(f"image must be a PIL image or a path, not {type(picture).__name__}")
    with _decoding("the picture"):
        return _upright(picture, "the picture")


def squared(image: Image.Image, size: int) -> Image.Image:
    """The whole picture, centred on a transparent square."""
    scale = size / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    square = Image.new("RGBA", (size, size))
    square.paste(image.resize((width, height)), ((size - width) // 2, (size - height) // 2))
    return square


def on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
