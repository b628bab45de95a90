"""Preparing and training: python benchmarks/data.py QUICKDRAW_FOLDER

The memory figures repeat one real embedding, since CLIP would take half an hour and works in
batches of a fixed size.
"""

import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sketchflow import Sketch
from sketchflow.data.prepare import prepare
from sketchflow.data.prepared import PreparedSet
from sketchflow.networks.clip import BATCH, ClipEncoder
from sketchflow.sketch.readers import Record, read_file
from timing import TRAIN, process, seconds, show

PREPARE = """
import sys, pathlib, sketchflow.data.prepare as p
one = p.ClipEncoder().encode_drawings([[__import__("numpy").eye(2)]] * 48)[:1]
p.ClipEncoder.encode_drawings = lambda _, drawings: one.repeat(len(drawings), 1)
p.prepare([sys.argv[1]], pathlib.Path(sys.argv[2]))
"""


def write_ndjson(files: list[Path], count: int, path: Path) -> None:
    with path.open("wb") as output:
        for source in files[: -(-count // 2000)]:
            with source.open("rb") as file:
                for record in islice(read_file(source.name, file), min(count, 2000)):
                    assert isinstance(record, Record)
                    output.write(Sketch(record.strokes, source.stem).to_bytes(".ndjson"))


def rates(files: list[Path], scratch: Path) -> None:
    clip, pixels = ClipEncoder(), np.zeros((BATCH, 224, 224, 1), np.uint8)
    clip.encode_text(["loaded"])
    alone = BATCH / seconds(lambda: clip.encode_pixels(pixels))
    write_ndjson(files, 700, scratch / "few.ndjson")

    def measure(name: str, sources: list[Path]) -> None:
        # Curating embeds more drawings than it keeps.
        with patch.object(clip, "encode_pixels", wraps=clip.encode_pixels) as embed:
            work = partial(prepare, list(map(str, sources)), scratch / name, clip=clip)
            took = seconds(work, 1, warm=False)
        rate = sum(len(call.args[0]) for call in embed.call_args_list) / took
        show(
            f"`prepare`, {name}",
            f"{rate:.0f} a second, against CLIP's {alone:.0f}: {rate / alone:.0%}",
        )

    measure("ndjson", [scratch / "few.ndjson"])
    measure("curating .bin files", files[:1])


def memory(files: list[Path], scratch: Path, count: int) -> None:
    source, data, run = (scratch / f"{count}{end}" for end in (".ndjson", "-data", "-run"))
    write_ndjson(files, count, source)
    _, preparing = process([sys.executable, "-c", PREPARE, source, data])
    _, training = process(
        [sys.executable, TRAIN / "train.py", "--data", data, "--output", run, "--steps", "20"]
    )
    log = EventAccumulator(str(run / "logs")).Reload()
    waiting = log.Scalars("share_of_time_waiting_for_data")[0].value
    show(
        f"{len(PreparedSet(data)):,} drawings",
        f"preparing {preparing:.0f} MB; training {training:.0f} MB, {waiting:.1%} waiting for data",
    )


if __name__ == "__main__":
    categories = [p for p in sorted(Path(sys.argv[1]).glob("*.bin")) if p.stat().st_size > 100_000]
    with tempfile.TemporaryDirectory() as folder:
        rates(categories, Path(folder))
        for size in (10_000, 100_000):
            memory(categories, Path(folder), size)
