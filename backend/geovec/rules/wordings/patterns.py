"""What one correction teaches: a pattern for the whole question, and perhaps one for the phrase that was changed.

A parcel, an amount or a name that stands in both wordings becomes a slot, and every other word must recur.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..amounts import AMOUNTS
from .setting import Setting, setting_of
from .tokens import COUNT, NOUN, PARCEL, Sentence
from .vocabulary import PARCEL_NOUNS, SMALL_WORDS

LONGEST_PHRASE = 6
Keys = tuple[str, ...]


class Part(NamedTuple):
    """A word, or with a `kind` a slot. `start` and `end` are its tokens in the wording that it comes from."""

    keys: Keys
    kind: str
    start: int
    end: int


class Pattern(NamedTuple):
    """`parts` are to be found, and `plain_parts` of the `plain` wording put in their place."""

    parts: Sequence[Part]
    plain: Sentence
    plain_parts: Sequence[Part]

    def matches(self, question: Sentence, start: int) -> Iterator[tuple[int, dict[Keys, str]]]:
        """Each way to find it from `start` on: where it ends, and what fills the slots."""
        pending: list[tuple[int, int, dict[Keys, str]]] = [(0, start, {})]
        while pending:
            done, at, filled = pending.pop()
            if done == len(self.parts):
                yield at, filled
            elif at < len(question) and not (part := self.parts[done]).kind:
                if _alike(question.keys[at]) == part.keys[0]:
                    pending.append((done + 1, at + 1, filled))
            elif at < len(question):
                for end in question.fillers(at, part.kind):
                    text = question.stretch(at, end)
                    if filled.get(part.keys, text).casefold() == text.casefold():
                        pending.append((done + 1, end, {**filled, part.keys: text}))

    def written(self, filled: dict[Keys, str], whole: bool) -> str:
        """The plain wording with the slots filled. The `whole` of it keeps its opening and closing punctuation."""
        plain = self.plain
        at, last = (0, len(plain.text)) if whole else plain.span(self.plain_parts[0].start, self.plain_parts[-1].end)
        pieces = []
        for part in self.plain_parts:
            if part.kind:
                start, end = plain.span(part.start, part.end)
                pieces += [plain.text[at:start], filled[part.keys]]
                at = end
        return "".join([*pieces, plain.text[at:last]])


class Lesson(NamedTuple):
    """The `phrase` holds only in a place like its `setting`."""

    question: Sentence
    whole: Pattern | None
    phrase: Pattern | None = None
    setting: Setting | None = None


@lru_cache(maxsize=1024)
def learn(question: str, means: str) -> Lesson:
    asked, plain = Sentence(question), Sentence(means)
    parts, plain_parts = _with_slots(asked, plain, nouns=True)
    if not _is_telling(asked, _differing(parts, plain_parts)[0]):
        # What "by" means in "lots by schools" says nothing of "lots by zone".
        parts, plain_parts = _with_slots(asked, plain, nouns=False)
    if all(part.kind for part in parts):
        return Lesson(asked, None)
    whole = Pattern(parts, plain, plain_parts)
    old, new = _differing(parts, plain_parts)
    if not _is_phrase(asked, old, new):
        return Lesson(asked, whole)
    return Lesson(asked, whole, Pattern(old, plain, new), setting_of(asked, old[0].start, old[-1].end))


def _with_slots(asked: Sentence, plain: Sentence, nouns: bool) -> tuple[list[Part], list[Part]]:
    """The parts of both wordings, with a slot for each thing that they share."""
    own, others = [slot for slot in _slots(asked) if nouns or slot.kind != NOUN], _slots(plain)
    shared: tuple[list[Part], list[Part]] = [], []
    for slot in own:
        twins = [other for other in others if other.keys == slot.keys]
        if slot.kind == COUNT:  # The plain wording may have given it a unit.
            amounts = (
                other for other in others if other.kind in AMOUNTS and all(other.keys != one.keys for one in own)
            )
            size = len(slot.keys)
            twins += [
                slot._replace(start=one.start, end=one.start + size) for one in amounts if one.keys[:size] == slot.keys
            ]
        # Of two equal numbers in the plain wording, there is no telling which is the question's.
        if len(twins) == 1 or (twins and slot.kind not in (COUNT, *AMOUNTS)):
            shared[0].append(slot)
            shared[1].extend(twins)
    return _parts(asked, shared[0]), _parts(plain, shared[1])


def _slots(wording: Sentence) -> list[Part]:
    slots, at = [], 0
    while at < len(wording):
        end, kind = wording.slots.get(at) or next(((end, NOUN) for end in wording.noun_ends(at)), (at + 1, ""))
        start = at + (kind == PARCEL and wording.word(at) in PARCEL_NOUNS)  # "Parcel A" is A.
        if kind:
            slots.append(Part(wording.keys[start:end], kind, at, end))
        at = end
    return slots


def _parts(wording: Sentence, slots: list[Part]) -> list[Part]:
    by_start = {slot.start: slot for slot in slots}
    parts: list[Part] = []
    while (at := parts[-1].end if parts else 0) < len(wording):
        parts.append(by_start.get(at) or Part((_alike(wording.keys[at]),), "", at, at + 1))
    return parts


def _alike(key: str) -> str:
    return "parcel" if key in PARCEL_NOUNS else key


def _differing(old: list[Part], new: list[Part]) -> tuple[list[Part], list[Part]]:
    """Both without the parts that they begin and end with alike."""
    for _ in range(2):
        same = next(
            (at for at, pair in enumerate(zip(old, new)) if pair[0][:2] != pair[1][:2]), min(len(old), len(new))
        )
        old, new = old[same:][::-1], new[same:][::-1]
    return old, new


def _is_phrase(asked: Sentence, old: list[Part], new: list[Part]) -> bool:
    """Whether the change can stand alone. Words that were added or dropped cannot, nor a changed number or name."""
    if not (old and new) or len(old) > LONGEST_PHRASE:
        return False
    keeps_slots = {part.keys for part in old if part.kind} == {part.keys for part in new if part.kind}
    return keeps_slots and old[-1].end - old[0].start < len(asked) and _is_telling(asked, old)


def _is_telling(asked: Sentence, parts: list[Part]) -> bool:
    """Whether they hold a word with a meaning of its own, which "on" and "the lots" have not."""
    in_slots = {at for first, (last, _) in asked.slots.items() for at in range(first, last)}
    words = {asked.word(part.start) for part in parts if not part.kind and part.start not in in_slots}
    return any(map(str.isalpha, words - (SMALL_WORDS - {"near"}) - PARCEL_NOUNS))
