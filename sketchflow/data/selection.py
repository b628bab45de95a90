"""From a source's files to the labelled drawings that belong in a prepared set."""

from collections import deque
from collections.abc import Iterator
from pathlib import PurePosixPath

from tqdm import tqdm

from ..prompts import MAX_CHARACTERS, checked_prompt
from ..sketch.points import MAX_STROKES
from ..sketch.readers import READERS, Unreadable, read_file, reader_for
from . import pictures
from .curation import rank_by_neatness
from .drawing import Drawing
from .labels import Labeller, is_table
from .report import Report
from .sources import Source

QUICKDRAW_KEEP = 230
CANDIDATES_PER_KEPT = 12
# The tail of a .bin file is never trained on, so long as this many drawings come before it.
MIN_BEFORE_TAIL = 500
TABLE_1 = ("bus", "cat", "chair", "train")
TAIL, TAIL_EMBEDDED = 500, 8
TABLE_1_TAIL, TABLE_1_TAIL_EMBEDDED = 1800, 256
# Other sources hold out one drawing in twenty, once they have enough.
HOLD_OUT_AFTER, HOLD_OUT_EVERY = 100, 20


def _drawing_files(source: Source, report: Report) -> list[str]:
    names = [name for name in source.names if reader_for(name) and not is_table(name)]
    others = [name for name in source.names if not reader_for(name) and not is_table(name)]
    rasters = [name for name in others if name.lower().endswith(pictures.SUFFIXES)]
    if not names:
        found = "pictures, which have no strokes (--pairs trains the tracer on them)"
        raise ValueError(
            f"{source.path} holds no vector drawings ({', '.join(READERS)})"
            + (f", only {found}" if rasters else "")
        )
    for name in others:
        reason = "archives inside a source are not opened" if name.lower().endswith(".zip") else ""
        report.note("other files ignored", f"{name}: {reason or 'it is not a vector drawing'}")
    return names


def _read(source: Source, name: str, labeller: Labeller, report: Report) -> Iterator[Drawing]:
    caption, fallback = labeller.caption(name), labeller.from_path(name)
    if labeller.captions and not caption:
        report.note("without a caption", f"{name}: not in the table, so labelled {fallback!r}")
    labels: dict[str, str] = {}
    with source.open(name) as file:
        record = None
        for record in read_file(name, file):
            if isinstance(record, Unreadable):
                report.note("skipped", f"{name}: {record.reason}")
                continue
            report.counts["read"] += 1
            text = caption or record.label or fallback
            if text not in labels:
                labels[text] = checked_prompt(text[:MAX_CHARACTERS])
            yield Drawing(list(record.strokes), labels[text], record.held_out, name)
    if record is None:
        raise ValueError(f"{name}: it is empty")


def _neatest(drawings: list[Drawing], keep: int) -> list[Drawing]:
    if len(drawings) <= keep:
        return drawings
    return [drawings[i] for i in rank_by_neatness([d.strokes for d in drawings])[:keep]]


def _quickdraw(drawings: Iterator[Drawing], label: str, keep: int | None) -> Iterator[Drawing]:
    """The neatest of a category's first drawings, and a few from its held-out tail."""
    size, embedded = (
        (TABLE_1_TAIL, TABLE_1_TAIL_EMBEDDED) if label in TABLE_1 else (TAIL, TAIL_EMBEDDED)
    )
    tail: deque[Drawing] = deque()
    candidates: list[Drawing] = []
    for drawing in drawings:
        tail.append(drawing)
        if len(tail) <= size + MIN_BEFORE_TAIL:
            continue
        if keep is None:
            yield tail.popleft()
        elif len(candidates) < CANDIDATES_PER_KEPT * keep:
            candidates.append(tail.popleft())
        else:
            tail.popleft()
    rest = list(tail)
    split = len(rest) - size if len(rest) == size + MIN_BEFORE_TAIL else len(rest)
    training = candidates + rest[:split]
    yield from training if keep is None else _neatest(training[: CANDIDATES_PER_KEPT * keep], keep)
    for drawing in rest[split:][:embedded]:
        drawing.held_out = True
        yield drawing


def _select(source: Source, keep: int | str | None, report: Report) -> Iterator[Drawing]:
    names = _drawing_files(source, report)
    labeller = Labeller(source, names)
    limit = keep if isinstance(keep, int) else None
    pools: dict[str, list[Drawing]] = {}
    for name in tqdm(names, source.path.name, unit="file"):
        drawings = _read(source, name, labeller, report)
        try:
            if PurePosixPath(name).suffix.lower() == ".bin":
                wanted = QUICKDRAW_KEEP if keep is None else limit
                yield from _quickdraw(drawings, labeller.from_path(name), wanted)
                continue
            for drawing in drawings:
                if report.counts["read"] > HOLD_OUT_AFTER and drawing.key % HOLD_OUT_EVERY == 0:
                    drawing.held_out = True
                if limit is None or drawing.held_out:
                    yield drawing
                elif len(pool := pools.setdefault(drawing.label, [])) < CANDIDATES_PER_KEPT * limit:
                    pool.append(drawing)
        except ValueError as error:
            report.note("skipped", str(error))
    for pool in pools.values():
        yield from _neatest(pool, limit or len(pool))


def select(source: Source, keep: int | str | None, report: Report) -> Iterator[Drawing]:
    """`keep` is a number a label, "all", or None to curate only QuickDraw's .bin files."""
    read_before, chosen = report.counts["read"], 0
    for drawing in _select(source, keep, report):
        chosen += 1
        if len(drawing.strokes) > MAX_STROKES:
            kept = f"only the longest {MAX_STROKES} of {len(drawing.strokes)} strokes fit"
            report.note("simplified", f"{drawing.origin}: {kept}")
        yield drawing
    if left_out := report.counts["read"] - read_before - chosen:
        report.counts["left out (see --keep)"] += left_out
