"""What a caller should know about how a prompt was read. Python shows each as a warning."""

from collections.abc import Sequence


class Notice(UserWarning):
    suggestions: Sequence[str] = ()


class Respelled(Notice):
    def __init__(self, typed: str, meant: str) -> None:
        super().__init__(f"Read {typed!r} as {meant!r}.")


class Doubtful(Notice):
    reason: str

    def __init__(self, words: str, suggestions: Sequence[str]) -> None:
        nearest = f" Nearest: {', '.join(suggestions)}." if suggestions else ""
        super().__init__(f"{words!r} {self.reason}.{nearest}")
        self.suggestions = suggestions


class Unfamiliar(Doubtful):
    reason = "is not known, and may draw badly"


class Weak(Doubtful):
    reason = "is known, but often draws badly"


class Unused(Notice):
    def __init__(self, words: Sequence[str]) -> None:
        super().__init__(f"Not drawn: {', '.join(words)}.")
