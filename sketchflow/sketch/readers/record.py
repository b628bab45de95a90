"""What readers yield."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from ..geometry import Stroke

MEGABYTE = 2**20


@dataclass
class Record:
    strokes: Sequence[Stroke]
    label: str | None = None  # if the file gives one
    held_out: bool = False


@dataclass
class Unreadable:
    """One bad drawing in a file whose others may be fine."""

    reason: str


def read_at_most(file: IO[bytes], megabytes: int) -> bytes:
    content = file.read(megabytes * MEGABYTE + 1)
    if len(content) > megabytes * MEGABYTE:
        raise ValueError(f"it is larger than the limit of {megabytes} MB")
    return content
