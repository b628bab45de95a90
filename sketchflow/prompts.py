"""Reading prompts as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

MAX_CHARACTERS = 1000

_REQUEST = re.compile(
    r"^(?:(?:please|can you|could you|i want|i would like|i'd like) )*"
    r"(?:(?:draw|sketch|doodle|make me|show me|give me|generate)(?: me)? (?!of ))?"
    r"(?:(?:an? |the )?(?:(?:simple|quick|line|pencil|hand drawn) )*"
    r"(?:sketch|drawing|doodle|picture|image|illustration|photo) of )?"
    r"(?:(?:an?|the|one|some) )?"
)
_AFTERTHOUGHT = re.compile(r"(?:,? (?:please|for me|sketch|drawing|doodle))+$")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("", "s"))
_IRREGULAR = {"mice": "mouse", "teeth": "tooth", "feet": "foot", "cacti": "cactus"}


def checked_prompt(prompt: object) -> str:
    """The prompt on one line, without control characters."""
    if not isinstance(prompt, str):
        raise ValueError(f"a prompt must be text, not {type(prompt).__name__}")
    if len(prompt) > MAX_CHARACTERS:
        raise ValueError(
            f"the prompt is {len(prompt):,} characters long, but the limit is {MAX_CHARACTERS:,}"
        )
    visible = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in prompt)
    if all(c.isspace() or unicodedata.category(c) == "Cf" for c in visible):
        raise ValueError("the prompt is empty: say what to draw, such as 'cat'")
    return " ".join(visible.split())


def subject(prompt: str) -> str:
    """'Draw me a cat.' -> 'cat'"""
    text = " ".join(re.sub("[-_]", " ", prompt.lower()).split()).strip(" .,!?\"'“”‘’")
    return _AFTERTHOUGHT.sub("", _REQUEST.sub("", text)) or prompt


@lru_cache(maxsize=8)
def _label_index(labels: tuple[str, ...]) -> dict[str, int]:
    return {subject(label): index for index, label in enumerate(labels)}


def find_label(prompt: str, labels: Sequence[str]) -> int | None:
    """The position of the label that the prompt names, in the singular or the plural."""
    if prompt in labels:
        return labels.index(prompt)
    name, index = subject(prompt), _label_index(tuple(labels))
    stems = [name.removesuffix(end) + stem for end, stem in _PLURALS if name.endswith(end)]
    return next((index[s] for s in (name, _IRREGULAR.get(name), *stems) if s in index), None)


def names_an_action(prompt: str, labels: Sequence[str]) -> bool:
    """Whether the prompt is a known thing doing something, such as 'a sleeping dog'."""
    words = subject(prompt).split()
    return any(word.endswith("ing") and len(word) > 5 for word in words) and any(
        find_label(word, labels) is not None for word in words
    )
