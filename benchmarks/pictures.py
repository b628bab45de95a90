"""The docs' pictures of unselected output: python benchmarks/pictures.py"""

import random
from pathlib import Path

import skimage.data
from PIL import Image

from sketchflow import Sketch, SketchFlowPipeline
from sketchflow.noise import seeded
from sketchflow.sketch.sheet import contact_sheet

IMAGES = Path(__file__).parents[1] / "docs" / "images"

if __name__ == "__main__":
    pipe = SketchFlowPipeline.from_pretrained()
    labels = sorted(random.Random(0).sample(pipe.prior.labels, 40), key=str.lower)
    sheet = contact_sheet(pipe(labels, generator=seeded(0)).sketches, labels, columns=10, size=120)
    sheet.convert("L").save(IMAGES / "categories.png", optimize=True)

    cells: list[Sketch | Image.Image] = []
    for load in (skimage.data.coffee, skimage.data.astronaut, skimage.data.chelsea):
        photo = Image.fromarray(load())
        cells += [photo, pipe.trace(photo, generator=seeded(0)).sketches[0]]
    contact_sheet(cells, size=180).save(IMAGES / "tracing.jpg", quality=88)
