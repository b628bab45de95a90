"""The account that preparing gives of every file and drawing."""

import random
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ..sketch.sheet import contact_sheet
from ..sketch.sketch import Sketch

NAME = "report.txt"
SHEET = "contact-sheet.png"
SHEET_CELLS = 48
LINES_SHOWN = 10


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=lambda: Counter(read=0, simplified=0, skipped=0))
    notes: list[str] = field(default_factory=list)

    def note(self, kind: str, text: str) -> None:
        self.counts[kind] += 1
        self.notes.append(f"{kind}: {' '.join(text.split())}")

    def summary(self, lines: int | None = LINES_SHOWN) -> str:
        shown = self.notes[:lines]
        if len(shown) < len(self.notes):
            shown.append(f"... and {len(self.notes) - len(shown):,} more, in {NAME}")
        counts = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        return "\n".join([*shown, counts])

    def save(self, folder: Path, examples: list[Sketch]) -> None:
        contact_sheet(examples, [sketch.prompt or "" for sketch in examples]).save(folder / SHEET)
        (folder / NAME).write_text(self.summary(None) + "\n", "utf-8", errors="replace")


def example_rows(count: int) -> list[int]:
    return sorted(random.Random(0).sample(range(count), min(count, SHEET_CELLS)))
