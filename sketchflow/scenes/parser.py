"""Reading a prompt as things, and the places that tie them together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..prompts.names import Match, Names
from ..prompts.notices import Notice, Respelled, Unused
from ..prompts.wording import is_verb, subject, without_request
from . import grammar, traits
from .grammar import Place, Region

MAX_THINGS = 24
LONGEST_NAME = 6  # words
TOKEN = re.compile(
    r"""["“„«][^"“”„«»]+["”“»]|(?<!\w)['‘][^'‘’]+['’](?!\w)|-+>|=>|[→,&+;.]|\w+(?:['’]\w+)?"""
)
QUOTES = "\"“”„«»'‘’"


@dataclass(eq=False)
class Item:
    """One or more of a kind of thing, or some lettering."""

    words: str
    label: str | None = None
    count: int = 1
    scale: float = 1.0
    region: Region | None = None
    is_lettering: bool = False

    @property
    def size(self) -> float:
        return self.scale * traits.size_of(self.label)


@dataclass
class Tie:
    subjects: list[Item]
    place: Place
    objects: list[Item]


@dataclass
class Plan:
    items: list[Item] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def things(self) -> list[str]:
        """What the model must draw, in order."""
        return [i.words for i in self.items if not i.is_lettering for _ in range(i.count)]


class Parser:
    def __init__(self, names: Names) -> None:
        self.names, self.plan, self.unused = names, Plan(), list[str]()
        self.is_joined = False

    def _tokens(self, prompt: str) -> list[str]:
        tokens = []
        for token in TOKEN.findall(without_request(prompt)):
            typed = token if token[0] in QUOTES else token.lower()
            tokens.append(meant := self.names.respelled(typed))
            if meant != typed:
                self.plan.notices.append(Respelled(typed, meant))
        return tokens

    def _phrases(self, tokens: list[str]) -> Iterator[list[str] | Place | Region]:
        """Splits at joining words, but not inside a name such as "jack o lantern"."""
        phrase: list[str] = []
        at = 0
        while at < len(tokens):
            spans = [tuple(tokens[at : at + n]) for n in range(LONGEST_NAME, 0, -1)]
            joiner = next((span for span in spans if span in grammar.JOINERS), ())
            name = next((s for s in spans if len(s) > 1 and self._spells_a_name(s)), ())
            # "reading" and "driving" join two things only if one comes before.
            follows_a_thing = bool(set(phrase) - set(grammar.ARTICLES))
            if joiner and len(joiner) >= len(name) and (follows_a_thing or not is_verb(joiner[0])):
                yield from (phrase, grammar.JOINERS[joiner])
                phrase, at = [], at + len(joiner)
            else:
                phrase += name or tokens[at : at + 1]
                at += len(name) or 1
        yield phrase

    def _spells_a_name(self, span: tuple[str, ...]) -> bool:
        return " ".join(span).replace("&", "and") in self.names.spellings

    def _count(self, words: list[str]) -> tuple[int | None, list[str]]:
        count = None
        while len(words) > 1:
            first = words[0]
            is_counted = first in grammar.NUMBERS and self.names.singular(words[1]) is not None
            if self._spells_a_name(tuple(words)) and not is_counted:
                break
            number = int(first[:9]) if first.isdecimal() else grammar.NUMBERS.get(first)
            if number is not None:
                count = count + number if count and count >= 20 > number else (count or 1) * number
            elif first in grammar.AMOUNTS:
                count = (count or 1) * grammar.AMOUNTS[first]
                # A pair of scissors is one thing.
                if first == "pair" and (m := self.names.named(words[-1])) and not m.is_plural:
                    count = 1
            elif first not in (*grammar.ARTICLES, "of"):
                break
            words = words[1:]
        return count, words

    def _find(self, words: list[str]) -> Match | None:
        """The thing that the words name, allowing for a verb and more after it."""
        ends = [n for n in range(1, len(words)) if is_verb(words[n]) or words[n].endswith("ed")]
        if match := self.names.named(" ".join(words)):
            return match
        for end in (*ends, len(words), *range(len(words) - 1, 0, -1)):
            if self.names.lacks(words[:end]):
                break
            if match := self.names.described(" ".join(words[:end])):
                self.unused += [*match.unused, *words[end:]]
                return match
        return None

    def _is_a_pose(self, word: str) -> bool:
        match = self.names.named(word)
        return not match or traits.is_creature(self.names.labels[match.index])

    def _items(self, phrase: list[str], is_listed: bool) -> Iterator[Item]:
        for quote in (word for word in phrase if word[0] in QUOTES):
            yield Item(quote[1:-1].strip(), is_lettering=True)
        words = [w for w in phrase if w[0] not in QUOTES and w not in grammar.FILLERS]
        count, rest = self._count(words)
        if not set(rest) - {*grammar.PRONOUNS, *grammar.ARTICLES, "word", "words", "text"}:
            return
        # The "black" of "a black and white cat", and the "sleeping" of "a cat, sleeping".
        is_afterthought = len(words) == 1 and is_verb(words[0]) and self.plan.items and not count
        if set(rest) <= set(grammar.COLOURS) or (is_afterthought and self._is_a_pose(words[0])):
            self.unused += rest
            return
        is_name, scale = self.names.named(" ".join(rest)), 1.0
        for word in () if is_name else [word for word in rest[:-1] if word in grammar.SCALES]:
            scale *= grammar.SCALES[word]
            rest.remove(word)
        match = self._find([word.replace("&", "and") for word in rest])
        if match:
            label = self.names.labels[match.index]
            # "three stars" are three of a star, though "stars" is a label too.
            if (count or 0) > 1 and (one := self.names.singular("".join(rest))) is not None:
                label = self.names.labels[one]
            usual = grammar.UNCOUNTED_PLURAL if match.is_plural else 1
            yield Item(label, label, usual if count is None else count, scale)
        elif is_listed or count or words[0] in ("a", "an"):
            yield Item(" ".join(rest), None, 1 if count is None else count, scale)
        else:
            self.unused += rest

    def read(self, prompt: str) -> Plan:
        steps: list[tuple[Place, list[Item]]] = []  # each phrase's things, after the word before
        place, items = Place.AND, self.plan.items
        for part in self._phrases(self._tokens(prompt)):
            self.is_joined |= not isinstance(part, list)
            if isinstance(part, Region):
                for item in items[-1:]:
                    item.region = part
            elif isinstance(part, Place):
                if place is not Place.AND and part is Place.AND:  # "with stars above, and"
                    steps.append((place, []))
                place = part
            elif part:
                found = [item for item in self._items(part, place is Place.AND) if item.count]
                if (
                    found
                    and place is Place.WITH
                    and all(
                        i.label in traits.FEATURES or not (i.label or i.is_lettering) for i in found
                    )
                ):
                    self.unused += [item.words for item in found]
                elif found or part[-1] in grammar.PRONOUNS:
                    steps.append((place, found))
                    items += found
                place = Place.AND
        steps += [(place, [])] * (place is not Place.AND)
        self.plan.ties = list(_ties(steps))
        self.plan.notices += [Unused(self.unused)] * bool(self.unused)
        return self.plan


def _meaning_of_with(owner: Item, other: Item) -> Place:
    if other.is_lettering:
        return Place.SAYING
    if traits.is_creature(owner.label) and traits.is_worn(other.label):
        return Place.WEARING
    can_hold = traits.is_creature(owner.label) and not traits.is_creature(other.label)
    is_handy = other.size < traits.MEDIUM and other.count == 1 and other.label not in traits.SKY
    return Place.HOLDING if can_hold and is_handy else Place.AND


def _ties(steps: list[tuple[Place, list[Item]]]) -> Iterator[Tie]:
    listed: list[Item] = []  # the things joined by "and" since the last place
    before: list[Item] = []  # what "it" would mean
    for number, (place, items) in enumerate(steps):
        following = steps[number + 1] if number + 1 < len(steps) else (None, [])
        if place is Place.WITH and listed and items:
            # In "a table with a vase on it", the next step gives the place.
            has_place = following[0] not in (None, Place.AND) and not following[1]
            meaning = Place.AND if has_place else _meaning_of_with(listed[-1], items[0])
            if meaning is not Place.AND:
                yield Tie(listed[-1:], meaning, items)
            before, listed = listed[-1:], items
        elif place is Place.AND:
            if number == 1 and steps[0][0] is not Place.AND:  # "on a hill, a castle"
                yield Tie(items, *steps[0])
            is_tied = number and steps[number - 1][0] not in (Place.AND, Place.WITH)
            before, listed = listed[-1:] or before, items if is_tied else listed + items
        elif objects := items or before:
            if (
                place is Place.BETWEEN
                and following[0] is Place.AND
                and sum(i.count for i in items) == 1
            ):
                objects = objects + following[1]
            shared = place in (Place.ON, Place.IN, Place.UNDER, Place.ABOVE, Place.BELOW)
            fits = [
                item
                for item in listed[:-1]
                if shared and _shares_place(item, listed[-1], objects[0])
            ]
            if subjects := [item for item in fits + listed[-1:] if item not in objects]:
                yield Tie(subjects, place, objects)
            keeps_subject = place in (Place.WEARING, Place.HOLDING, Place.SAYING)
            listed = listed[-1:] if keeps_subject else objects


def _shares_place(item: Item, last: Item, target: Item) -> bool:
    """Whether "A and B on C" puts A there too."""
    return item.size < target.size and (item.label in traits.SKY) == (last.label in traits.SKY)


def plan_of(prompt: str, names: Names) -> Plan | None:
    """None if the prompt is one thing, to be drawn as it stands."""
    typed = subject(prompt)
    is_counted = typed.partition(" ")[0] in grammar.NUMBERS and " " in typed
    is_quoted = bool(TOKEN.fullmatch(prompt.strip())) and prompt.strip()[0] in QUOTES
    if prompt in names.positions or (names.named(typed) and not is_counted and not is_quoted):
        return None
    parser = Parser(names)
    plan = parser.read(prompt)
    total = sum(item.count for item in plan.items)
    if total > MAX_THINGS:
        raise ValueError(
            f"the prompt names {total:,} things, but a scene holds at most {MAX_THINGS}"
        )
    if (
        total == 1
        and not parser.is_joined
        and names.described(typed)
        and not plan.items[0].is_lettering
    ):
        return None
    return (
        plan if total > 1 or any(item.label or item.is_lettering for item in plan.items) else None
    )
