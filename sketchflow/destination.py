"""Where a command's sketches go. Only a file named outright is ever replaced."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from .files import slug
from .sketch.sketch import Sketch, export_suffix


def free_paths(folder: Path, stem: str, suffix: str = "") -> Iterator[Path]:
    paths = (folder / f"{stem}-{number}{suffix}" for number in count(1))
    return (path for path in paths if not path.exists())


@dataclass
class Destination:
    path: Path
    is_folder: bool
    suffix: str
    style: dict[str, Any]

    @classmethod
    def parse(cls, output: str, format: str | None, style: dict[str, Any]) -> "Destination":
        """Refuses a bad name or style now, before any time is spent drawing."""
        path = Path(output).expanduser()
        is_folder = path.is_dir() or output.endswith("/") or not path.suffix[1:].isalpha()
        if is_folder and path.is_file():
            raise ValueError(f"{path} is a file, but its name gives no format such as .svg")
        suffix = f".{format or 'svg'}" if is_folder else export_suffix(path)
        if format and suffix != f".{format}":
            raise ValueError(f"--format {format} does not match the name {path.name}")
        Sketch([[(0, 0)]]).to_bytes(".svg" if suffix == ".gif" else suffix, **style)
        return cls(path, is_folder, suffix, style)

    def save(self, sketches: Sequence[Sketch], name: str | None = None) -> list[Path]:
        if self.is_folder:
            paths = free_paths(self.path, slug(name or sketches[0].prompt), self.suffix)
        elif len(sketches) == 1:
            paths = iter([self.path])
        else:
            paths = free_paths(self.path.parent, self.path.stem, self.path.suffix)
        saved = []
        for sketch, path in zip(sketches, paths, strict=False):
            sketch.save(path, **self.style)
            saved.append(path)
        return saved
