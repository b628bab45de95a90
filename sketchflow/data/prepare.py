"""Embedding selected drawings into a prepared set, without redoing what is already in it."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from filelock import FileLock

from ..checks import whole_number
from ..files import cache_folder, holds_files
from ..models.clip import MAX_TOKENS, ClipEncoder
from ..sketch.sketch import Sketch
from . import report as reporting
from .download import resolve
from .drawing import Drawing
from .estimator import Estimator
from .prepared import FORMAT_VERSION, PHRASINGS, PreparedSet, Shards, is_prepared, write_drawings
from .report import Report
from .selection import select
from .sources import Source

SHARD_ROWS = 2048
LABEL_TOKENS = MAX_TOKENS - 5  # leaves room for the longest phrasing


def existing_keys(folder: Path, kind: str, encoder: str) -> set[int]:
    """What an earlier run left in the output folder, which must hold nothing else."""
    if not is_prepared(folder):
        if folder.is_file() or holds_files(folder):
            raise ValueError(f"{folder} exists and is not a prepared data set: choose another")
        return set()
    shards = Shards(folder, kind)
    if shards.encoder != encoder:
        raise ValueError(f"{folder} was embedded with {shards.encoder}, not with {encoder}")
    return set(shards.keys.tolist())


def _new(drawings: Iterator[Drawing], known: set[int], report: Report) -> Iterator[Drawing]:
    seen = set()
    for drawing in drawings:
        if drawing.key in seen:
            report.note("skipped", f"{drawing.origin}: it repeats an earlier drawing and label")
        elif drawing.key in known:
            report.counts["already prepared"] += 1
        else:
            report.counts["held out" if drawing.held_out else "added"] += 1
            yield drawing
        seen.add(drawing.key)


def _within_clip(label: str, clip: ClipEncoder, report: Report) -> str:
    text = label
    while len(clip.tokenize(text)) > LABEL_TOKENS:
        text = text[: len(text) * 9 // 10]
    if text != label:
        report.note("simplified", f"CLIP reads only this much of a caption: {text!r}")
    return text


def _write(
    folder: Path,
    drawings: list[Drawing],
    clip: ClipEncoder,
    estimator: Estimator | None,
    report: Report,
) -> None:
    labels = list(dict.fromkeys(drawing.label for drawing in drawings))
    texts = [_within_clip(label, clip, report) for label in labels]
    embedded = clip.encode_text([form.format(text) for text in texts for form in PHRASINGS])
    phrasings = dict(zip(labels, embedded.unflatten(0, (len(labels), -1)), strict=True))
    if exact := [d for d in drawings if not (estimator and estimator.knows(d))]:
        embeddings = clip.encode_drawings([drawing.strokes for drawing in exact])
        write_drawings(folder, exact, embeddings, phrasings, clip.identity)
    if estimator and (rest := list(filter(estimator.knows, drawings))):
        report.counts["estimated"] += len(rest)
        write_drawings(folder, rest, estimator.estimate(rest), phrasings, clip.identity, True)


def prepare(
    sources: Sequence[str],
    folder: Path,
    keep: int | str | None = None,
    clip: ClipEncoder | None = None,
    estimate: bool = False,
) -> Report:
    if keep not in (None, "all"):
        whole_number("keep", keep, 1, 10**7)
    clip, report = clip or ClipEncoder(), Report()
    known = existing_keys(folder, "drawings", clip.identity)
    opened = [Source(path) for source in sources for path in resolve(source)]
    drawings = _new((d for source in opened for d in select(source, keep, report)), known, report)
    if estimate and not known:
        raise ValueError(f"--estimate extends a prepared set, and {folder} holds none")
    estimator = Estimator(PreparedSet(folder), clip.device) if estimate else None
    while shard := list(islice(drawings, SHARD_ROWS)):
        _write(folder, shard, clip, estimator, report)
    if not any(report.counts[kind] for kind in ("added", "held out", "already prepared")):
        skipped = [note for note in report.notes if note.startswith("skipped")]
        reason = skipped[0].removeprefix("skipped: ") if skipped else f"{sources[0]} is empty"
        raise ValueError(f"no drawing could be read: {reason}")
    data = PreparedSet(folder)
    rows = reporting.example_rows(len(data))
    labels = [data.labels[i] for i in data.label_ids[rows]]
    report.save(folder, list(map(Sketch, data.drawings(rows), labels)))
    return report


def prepared_folder(source: str, clip: ClipEncoder | None = None) -> Path:
    """`source` itself if it is a prepared set; else its copy in the cache, made if need be."""
    if is_prepared(Path(source)):
        return Path(source)
    clip = clip or ClipEncoder()
    state = [FORMAT_VERSION, clip.identity, *(Source(p).fingerprint() for p in resolve(source))]
    folder = cache_folder() / "prepared" / hashlib.sha256(repr(state).encode()).hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / reporting.NAME).exists():
            print(prepare([source], folder, clip=clip).summary())
            print(f"Prepared in {folder}, where {reporting.SHEET} shows what the model will see")
    return folder
