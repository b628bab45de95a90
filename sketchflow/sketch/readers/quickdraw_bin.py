"""QuickDraw's binary format."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from .record import Record

HEADER_BYTES = 17  # key, country, recognised, time, and last the stroke count
RECOGNISED_BYTE = 10


def read_bin(file: IO[bytes]) -> Iterator[Record]:
    count = 0

    def take(size: int) -> bytes:
        content = file.read(size)
        if len(content) < size:
            raise ValueError(f"it is cut off in drawing {count}, or is not a QuickDraw file")
        return content

    while first := file.read(1):
        count += 1
        header = first + take(HEADER_BYTES - 1)
        if header[RECOGNISED_BYTE] > 1:
            raise ValueError(f"it is damaged at drawing {count}, or is not a QuickDraw file")
        strokes = []
        for _ in range(int.from_bytes(header[-2:], "little")):
            points = int.from_bytes(take(2), "little")
            strokes.append(np.frombuffer(take(2 * points), np.uint8).reshape(2, points).T)
        yield Record(strokes)
