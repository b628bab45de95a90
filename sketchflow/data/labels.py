"""Labels for files that do not carry their own: from a caption table, the folder or the name."""

import csv
import io
import json
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ftfy import guess_bytes

from ..sketch.readers.record import read_at_most
from .sources import Source

TABLES = ("metadata.csv", "metadata.jsonl")
MAX_TABLE_MB = 256
FILE_COLUMNS = ("filename", "file", "path", "image", "name")
TEXT_COLUMNS = ("text", "caption", "prompt", "label", "description", "category")
COLLECTIONS = (".bin", ".npz", ".ndjson")  # named for the category they hold


def is_table(name: str) -> bool:
    return PurePosixPath(name).name.lower() in TABLES


def _plain(column: object) -> str:
    return re.sub("[^a-z]", "", str(column).lower())


def _csv_rows(text: str) -> Iterator[dict]:
    lines = io.StringIO(text, newline=None).readlines()
    for start, line in enumerate(lines[:20]):  # spreadsheets put titles above the header
        delimiter = max(",;\t|", key=line.count)
        if set(map(_plain, line.split(delimiter))) & set(FILE_COLUMNS):
            yield from csv.DictReader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            return
    raise ValueError("it needs a header with the columns file_name and text")


def _read_table(name: str, text: str) -> Iterator[tuple[str, str]]:
    if name.lower().endswith(".csv"):
        rows = _csv_rows(text)
    else:
        rows = (json.loads(line) for line in io.StringIO(text, newline=None) if line.strip())
    for row in rows:
        cells = {_plain(column): str(value or "").strip() for column, value in row.items()}
        file, caption = (
            next((cells[column] for column in columns if column in cells), None)
            for columns in (FILE_COLUMNS, TEXT_COLUMNS)
        )
        if file is None or caption is None:
            raise ValueError("it needs the columns file_name and text")
        if row.get(None) and any(row[None]):
            raise ValueError(f"the row for {file} has too many cells: put its text in quotes")
        if file and caption:
            yield posixpath.join(posixpath.dirname(name), file.replace("\\", "/")), caption


def _key(name: str) -> str:
    """The same however the table and the file system spell a path."""
    name = unicodedata.normalize("NFC", posixpath.normpath(name)).lower()
    return name.removesuffix(".svg")


def _words(name: str) -> str:
    return " ".join(re.sub("[-_]", " ", name).split())


class Labeller:
    def __init__(self, source: Source, names: Sequence[str]) -> None:
        self.captions: dict[str, str] = {}
        for table in filter(is_table, source.names):
            with source.open(table) as file:
                try:
                    text = guess_bytes(read_at_most(file, MAX_TABLE_MB))[0].lstrip("\ufeff")
                    if not (rows := dict(_read_table(table, text))):
                        raise ValueError("no row has both a file name and a text")
                    self.captions |= {_key(name): caption for name, caption in rows.items()}
                except (ValueError, AttributeError, RecursionError, csv.Error) as error:
                    raise ValueError(f"cannot read {table}: {error}") from None
        self.folders = Counter(PurePosixPath(name).parent for name in names)
        self.root_name = source.path.resolve().stem

    def caption(self, name: str) -> str | None:
        return self.captions.get(_key(name))

    def from_path(self, name: str) -> str:
        """The sub-folder if there are several, else the file's name without its number."""
        path = PurePosixPath(name)
        stem = path.name.partition(".")[0]
        if path.suffix.lower() in COLLECTIONS:
            return re.sub("^(full_(binary|raw|simplified)|sketchrnn)_", "", stem).replace("_", " ")
        if len(self.folders) > 1 and path.parent.name:
            return path.parent.name.replace("_", " ")
        unnumbered = re.sub(r"[-_ ]*(\d+|\(\d+\))$", "", path.stem)
        return _words(unnumbered) or _words(path.parent.name or self.root_name) or "sketch"
