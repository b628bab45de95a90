"""Contact sheets."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps

from .sketch import Sketch

CAPTION_HEIGHT = 16


def contact_sheet(
    cells: Sequence[Sketch | Image.Image],
    captions: Sequence[str] = (),
    columns: int = 8,
    size: int = 144,
) -> Image.Image:
    columns = min(columns, len(cells))
    height = size + (CAPTION_HEIGHT if captions else 0)
    sheet = Image.new("RGB", (columns * size, -(-len(cells) // columns) * height), "white")
    for index, cell in enumerate(cells):
        picture = Image.new("RGB", (size, height), "white")
        if isinstance(cell, Sketch):
            picture.paste(cell.to_image(size))
        else:
            picture.paste(ImageOps.pad(cell, (size, size), color="white"))
        if captions:
            caption = " ".join(captions[index].split())[:26]
            ImageDraw.Draw(picture).text(
                (size / 2, size), caption, "#555", anchor="ma", font_size=12
            )
        sheet.paste(picture, (index % columns * size, index // columns * height))
    return sheet
