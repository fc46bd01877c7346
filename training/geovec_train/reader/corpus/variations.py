"""Multiplies the corpus: other names, other conditions, more or less talk, and names that the data lacks."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from geovec.query.reader.mentions.mention import Kind, Mention, words_in
from geovec.query.reader.mentions.vocabulary import RESERVED
from geovec.query.reader.mentions.words import name_stems
from geovec.query.reader.network.grammar import MAX_STEPS, slots_of
from geovec.query.reader.network.pieces import WORDED
from geovec_train.reader.corpus.alignment import Aligned, Stretch, Token, is_grammatical
from geovec_train.reader.examples import Example

# How often each change is made.
WITHOUT_TALK, MORE_TALK = 0.55, 0.15
SWAPPED, ADDED, ALONE, LACKING = 0.35, 0.15, 0.06, 0.05
RENAMED, HIDDEN, SLIPPED = 0.3, 0.1, 0.1

JOINERS = (",", ";", "and")
LISTS = ("narrowing", "conditions")
SMALL_WORDS = {"the", "a", "an", "?", ".", ",", "please"}
MAX_TOKENS = 260


class Variations:
    def __init__(self, questions: list[Aligned], random: Random) -> None:
        self.questions, self.random = questions, random
        self.after: dict[str, list[Stretch]] = defaultdict(list)  # Conditions, by the word that they follow.
        self.talk: dict[bool, list[Stretch]] = defaultdict(list)  # By whether it opens its question.
        self.names: dict[tuple[Kind, str], list[Mention]] = defaultdict(list)
        for question in questions:
            for stretch, before in _conditions(question):
                if "same" not in (stretch.steps or ()):
                    self.after[before].append(stretch)
            for stretch in (question.stretches[0], question.stretches[-1]):
                if stretch.tag == "aside":
                    self.talk[stretch is question.stretches[0]].append(stretch)
            for token in question.tokens:
                if _is_worded(token):
                    self.names[token.mention.kind, token.mention.sort].append(token.mention)
        self.items = [stretch for word in JOINERS for stretch in self.after[word]]

    def __iter__(self) -> Iterator[Example]:
        while True:
            question = self._varied(self.random.choice(self.questions))
            tokens = question.tokens
            if not (0 < len(set(tokens)) == len(tokens) <= MAX_TOKENS and is_grammatical(question)):
                continue
            if len(steps := question.steps) <= MAX_STEPS:
                hidden = frozenset(at for at in range(len(tokens)) if self._happens(HIDDEN))
                yield Example("", list(map(self._renamed, tokens)), [one.tag for one in tokens], steps, hidden)

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance

    def _varied(self, question: Aligned) -> Aligned:
        choose = self.random.choice
        if self._happens(ALONE) and self.items:
            item = choose(self.items)
            return Aligned("", [item], ["list", "parcels", item, "end"])
        for stretch, before in list(_conditions(question)):
            if self._happens(SWAPPED) and self.after[before]:
                question = _replaced(question, stretch, choose(self.after[before]))
        while self._happens(ADDED) and (late := [one for one, before in _conditions(question) if before in JOINERS]):
            old = choose(late)
            question = _replaced(question, old, old, Stretch(_plain(choose(JOINERS), "used")), choose(self.items))
        if self._happens(LACKING):
            question = self._lacking_a_name(question)
        stretches = question.stretches
        if self._happens(WITHOUT_TALK):
            stretches = [one for one in stretches if one.tag != "aside"]
        elif self._happens(MORE_TALK / (1 - WITHOUT_TALK)):
            opens = self._happens(0.6)
            talk = self.random.sample(self.talk[opens], min(1, len(self.talk[opens])))
            stretches = [*talk, *stretches] if opens else [*stretches, *talk]
        if self._happens(SLIPPED):
            stretches = [self._terser(one) if one.steps is None else one for one in stretches]
        return replace(question, stretches=stretches)

    def _terser(self, stretch: Stretch) -> Stretch:
        kept = [
            one
            for one in stretch.tokens
            if one.mention.kind or one.mention.text not in SMALL_WORDS or self._happens(0.4)
        ]
        return replace(stretch, tokens=kept)

    def _lacking_a_name(self, question: Aligned) -> Aligned:
        """As the question stands where the data has no such thing: the name is plain words, and a reason to decline."""
        named = [(stretch, one) for stretch in question.stretches for one in stretch.tokens if _may_be_lacking(one)]
        if not named:
            return question
        old, token = self.random.choice(named)
        at, words = old.tokens.index(token), _plain(self._renamed(token).text, "missing")
        tokens = [*old.tokens[:at], *words, *old.tokens[at + 1 :]]
        if old.steps:
            return _replaced(
                question, old, Stretch([Token(one.mention, "missing") for one in tokens], "missing", ["unknown"])
            )
        stretches = [Stretch(tokens) if one is old else one for one in question.stretches]
        return Aligned("", stretches, ["unknown" if one is token else one for one in question.program])

    def _renamed(self, token: Token) -> Mention:
        mention = token.mention
        if not (_is_worded(token) and self._happens(RENAMED)):
            return mention
        return replace(self.random.choice(self.names[mention.kind, mention.sort]), home=mention.home)


def _conditions(question: Aligned) -> Iterator[tuple[Stretch, str]]:
    """Each stretch that is an item of a list of conditions on the parcels, with the word before it."""
    subject = question.program[1:2]
    if "where" in question.program or any(isinstance(one, Token) and one.mention.home for one in subject):
        return
    slots, at, listed = slots_of(question.steps), 0, set()
    for item in question.program:
        if isinstance(item, Stretch) and slots[at] in LISTS and question.program.count(item) == 1:
            listed.add(item)
        at += len(item.steps or ()) if isinstance(item, Stretch) else 1
    before = ""
    for stretch in question.stretches:
        if stretch in listed and stretch.tokens and not {"highest", "lowest"}.intersection(stretch.steps or ()):
            yield stretch, before
        if stretch.tokens:
            before = stretch.tokens[-1].mention.shown


def _replaced(question: Aligned, old: Stretch, *new: Stretch) -> Aligned:
    if any(one is not old and one in question.stretches for one in new):
        return question
    stretches = [each for one in question.stretches for each in (new if one is old else [one])]
    conditions = [one for one in new if one.steps]
    program = [each for one in question.program for each in (conditions if one is old else [one])]
    return Aligned("", stretches, program)


def _is_worded(token: Token) -> bool:
    """Whether other words could stand in its place. Those for streets and buildings also say what is measured."""
    mention = token.mention
    is_general = mention.kind in WORDED and not mention.word and mention.sort not in ("street", "building")
    return is_general and token.tag == "used" and RESERVED.isdisjoint(name_stems(mention.text)[-1:])


def _may_be_lacking(token: Token) -> bool:
    return _is_worded(token) and token.mention.sort not in ("size", "year", "date")


def _plain(text: str, tag: str) -> list[Token]:
    return [Token(word, tag) for word in words_in(text, 0, len(text))]
