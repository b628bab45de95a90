"""A labelled drawing on its way from a source file into a prepared set."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..sketch.geometry import Stroke


@dataclass
class Drawing:
    strokes: list[Stroke]  # fitted to the frame
    label: str
    held_out: bool = False
    origin: str = ""  # the file, for the report

    @cached_property
    def key(self) -> int:
        """Identifies the content, so that preparing never embeds a drawing twice."""
        digest = hashlib.blake2b(self.label.encode(errors="replace"), digest_size=8)
        for stroke in self.strokes:
            digest.update(np.rint(stroke * 4096).astype("<i2").tobytes() + b"|")
        return int.from_bytes(digest.digest(), "little", signed=True)
