"""Which of a model's labels some words mean: by name, synonym or plural, described or mistyped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from .vocabulary import things
from .wording import subject

PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
IRREGULAR = {
    **{"mice": "mouse", "teeth": "tooth", "feet": "foot", "cacti": "cactus", "geese": "goose"},
    **{"men": "man", "women": "woman", "children": "child", "oxen": "ox", "people": "person"},
}
AMOUNTS = "slice piece bunch pile stack bar loaf pair scoop bouquet sheet ball lot lots".split()
BEYOND_THE_THING = re.compile(r",| (?:and|with|without|in|on|at|by|for|from|under|over|wearing) ")
SHORTEST_TYPO, SHORTEST_DOUBLE_TYPO = 4, 8


@dataclass(frozen=True)
class Match:
    index: int
    is_plural: bool = False
    unused: tuple[str, ...] = ()  # describing words, which the drawing does not show


@cache
def _english() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker()


def _key(name: str) -> str:
    return name.replace(" ", "")


def _singulars(name: str) -> Iterator[str]:
    yield from (name.removesuffix(end) + stem for end, stem in PLURALS if name.endswith(end))
    yield from (
        name.removesuffix(end) + one for end, one in IRREGULAR.items() if name.endswith(end)
    )


class Names:
    def __init__(self, labels: tuple[str, ...]) -> None:
        self.labels, self.positions = labels, {label: i for i, label in enumerate(labels)}
        self.spellings = {
            subject(name): self.positions[thing.name]
            for thing in things().values()
            if thing.name in self.positions
            for name in thing.other_names
        } | {subject(label): index for index, label in enumerate(labels)}
        self.keys = {_key(name): index for name, index in self.spellings.items()}
        self.compounds = {
            name for thing in things().values() for name in thing.names if " " in name
        }
        self.words = {word for name in self.spellings for word in name.split()}

    def named(self, text: str) -> Match | None:
        """The label of which `text`, as `subject` gives it, is a name."""
        key = _key(text)
        if (index := self.spellings.get(text, self.keys.get(key))) is not None:
            return Match(index)
        if (index := self.singular(key)) is not None:
            return Match(index, is_plural=True)
        return Match(self.keys[key + "s"]) if len(key) > 3 and key + "s" in self.keys else None

    def singular(self, plural: str) -> int | None:
        return next((self.keys[one] for one in _singulars(plural) if one in self.keys), None)

    def lacks(self, words: Sequence[str]) -> bool:
        """Whether the words end in a thing that has no label. A sea lion is no kind of lion."""
        for start in range(len(words) - 1):
            if self.named(name := " ".join(words[start:])):
                break
            if self.compounds & {name, *_singulars(name)}:
                return True
        return False

    def described(self, text: str) -> Match | None:
        """Also finds the thing in "fluffy orange cat" and "cup of coffee"."""
        if match := self.named(text):
            return match
        text, *rest = BEYOND_THE_THING.split(text, maxsplit=1)
        if rest:
            match = self.described(text)
            return match and replace(match, unused=(*match.unused, *rest[0].split()))
        whole, _, part = text.partition(" of ")
        words = whole.split()
        if part and words:
            if match := self.named(f"{part} {words[-1]}"):
                return match
            if words[-1].removesuffix("s") in AMOUNTS and (match := self.described(part)):
                return match
        if self.lacks(words):
            return None
        for start in range(len(words)):
            if match := self.named(" ".join(words[start:])):
                return Match(match.index, match.is_plural, (*words[:start], *part.split()))
        return None

    def _is_ours(self, word: str) -> bool:
        return word in self.words or any(one in self.words for one in _singulars(word))

    def respelled(self, word: str) -> str:
        """The known word that a slip of the fingers would explain. Real words stay as they are."""
        if not (SHORTEST_TYPO <= len(word) < 20 and word.isascii() and word.isalpha()):
            return word
        if self._is_ours(word) or self.named(word) or word in (english := _english()):
            return word
        near = english.edit_distance_1(word) | {word.replace("f", "ph"), word.replace("k", "c")}
        found = {
            other
            for other in near
            if self._is_ours(other) and (other in self.words or other in english)
        }
        if not found and len(word) >= SHORTEST_DOUBLE_TYPO:
            alike = (w for w in self.words if w[:2] == word[:2] and abs(len(w) - len(word)) < 3)
            found = {other for other in alike if near & english.edit_distance_1(other)}

        def likelihood(other: str) -> tuple:
            # Doubling or swapping letters is the commonest slip, and the first is seldom wrong.
            return set(other) == set(word), bool(self.named(other)), english[other], other

        return max((other for other in found if other[0] == word[0]), key=likelihood, default=word)

    def search(self, text: str) -> list[str]:
        """The labels with a name that holds the text, best first."""
        typed = subject(text)
        wanted = " ".join(map(self.respelled, typed.split()))
        match = self.described(wanted)
        holding = [name for name in self.spellings if typed in name or wanted in name]
        holding.sort(key=lambda name: (wanted not in name.split(), len(name), name))
        found = [*([match.index] if match else []), *(self.spellings[name] for name in holding)]
        return [self.labels[index] for index in dict.fromkeys(found)]


def names_of(labels: Sequence[str]) -> Names:
    return _names(tuple(labels))


_names = lru_cache(maxsize=8)(Names)
