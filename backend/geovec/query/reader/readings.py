"""From the network's programs to queries, each with its probability."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from geovec.query.askback import AskBack, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.reader import twins
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.follow_ups import EDITS
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.coverage import Tagged, first_dropped, idle_unit
from geovec.query.reader.mentions.joining import kind_of
from geovec.query.reader.mentions.mention import Mention
from geovec.query.reader.network.beam_search import Program
from geovec.query.reader.network.grammar import Tree, parse
from geovec.query.reader.sense import nonsense
from geovec.query.schema import Query

LIKELY_NEW = 0.15
NOT_ASKED = ("term", "units", "before", "ignored")
UNORDERED = ("where", "conditions", "values", "measures", "letters")
NARROWING = {"exclude", "drop", "remove", "keep"}


class Reading(NamedTuple):
    """`unread` holds the words that it has no place for. With any, it can only be offered as a choice."""

    probability: float
    result: Query | AskBack
    unread: tuple[Mention, ...] = ()
    follows: bool = False  # It goes on from the last answer.
    drops_a_word: bool = False  # The checks say so, and not the network.


@dataclass
class Readings:
    text: str
    tagged: list[Tagged]
    catalogue: Catalogue
    previous: Query | None
    checks: bool = True

    @property
    def names(self) -> Resolver:
        return Resolver(self.text, [word.mention for word in self.tagged], self.catalogue)

    def of(self, programs: list[Program]) -> list[Reading]:
        """The likeliest first. Programs that differ only in form, such as in two symbols' order, pool their odds."""
        # After the model's pick there is no list to go on from, and the builder knows what "it" is.
        has_list = self.previous and not self.previous.subject.pick
        programs = _going_on(programs, self.tagged[0].mention) if has_list else _standing_alone(programs)
        programs = twins.pooled(programs, self.names.mentions, len(self.catalogue.selection))
        pooled: dict[object, list[Reading]] = defaultdict(list)
        for reading in (one for program in programs for one in self._of_program(program)):
            result = reading.result
            pooled[essence(result) if isinstance(result, Query) else result, bool(reading.unread)].append(reading)
        readings = (alike[0]._replace(probability=sum(one.probability for one in alike)) for alike in pooled.values())
        return _sound_first(sorted(readings, key=lambda reading: -reading.probability))

    def _of_program(self, program: Program) -> Iterator[Reading]:
        unread: tuple[Mention, ...] = ()
        if "unknown" in program.steps:
            unread = (max(self.tagged, key=lambda word: word.doubt).mention,)
        elif self.checks and (dropped := first_dropped(program.steps, self.tagged, len(self.catalogue.selection))):
            unread = (dropped,)
        follows = bool(self.previous) and _follows(program)
        for odds, mentions in self._linkings(program):
            tree = without_unknowns(parse(program.steps, mentions))
            result = tree and self._built(tree, Resolver(self.text, mentions, self.catalogue))
            if isinstance(result, Query) and self.checks and (unit := idle_unit(result, mentions)):
                unread = unread or (unit,)
            yield Reading(
                program.probability * odds,
                result or AskBack(code="unsure", text=""),
                unread,
                follows,
                bool(unread) and "unknown" not in program.steps,
            )

    def _linkings(self, program: Program) -> Iterator[tuple[float, list[Mention]]]:
        """The names as they were best linked, and then with each one's other links in turn."""
        mentions = self.names.mentions
        linked = [at for at in dict.fromkeys(program.steps) if isinstance(at, int) and mentions[at].odds]
        best = 1.0
        for at in linked:
            best *= mentions[at].odds[0]
        yield best, mentions
        for at in linked:
            mention = mentions[at]
            for referent, odds in zip(mention.referents[1:], mention.odds[1:], strict=True):
                other = replace(mention, kind=kind_of((referent,), self.catalogue), referents=(referent,))
                yield best * odds / mention.odds[0], [*mentions[:at], other, *mentions[at + 1 :]]

    def _built(self, tree: Tree, names: Resolver) -> Query | AskBack | None:
        try:
            query = build(tree, Parts(names, self.previous))
        except UnclearError as error:
            return error.ask_back
        except ValidationError:
            return None  # The grammar allows a little more than the query does, such as an empty list.
        if self.checks and isinstance(query, Query) and (fault := nonsense(query, self.catalogue)):
            return AskBack(code="unsure", text=f"As I read that question, {fault}. Say it another way.")
        return query


def _sound_first(readings: list[Reading]) -> list[Reading]:
    """A likely reading that uses every word goes before those that the checks found to drop one."""
    for at, reading in enumerate(readings):
        if not reading.drops_a_word:
            is_sound = not reading.unread and reading.probability >= LIKELY_NEW
            return [reading, *readings[:at], *readings[at + 1 :]] if is_sound else readings
    return readings


def _follows(program: Program) -> bool:
    return program.steps[0] in EDITS or "previous" in program.steps


def _going_on(programs: list[Program], opening: Mention) -> list[Program]:
    """After an answer, "exclude the condos" narrows that answer, and not the whole layer."""
    if opening.text not in NARROWING:
        return programs
    return [
        one._replace(steps=(one.steps[0], "previous", *one.steps[2:])) if one.steps[1:2] == ("parcels",) else one
        for one in programs
    ]


def _standing_alone(programs: list[Program]) -> list[Program]:
    """With no earlier answer, a question that may well be a new one is one."""
    alone = [program for program in programs if not _follows(program)]
    only_restates = all(program.steps == ("restate",) for program in programs if _follows(program))
    if not alone or (sum(program.probability for program in alone) < LIKELY_NEW and not only_restates):
        return programs
    left = 1 - sum(program.probability for program in programs if _follows(program))
    return [program._replace(probability=program.probability / left) for program in alone]


def without_unknowns(program: Tree) -> Tree | None:
    """The program without the conditions and columns that have an unknown part, if anything is then left to ask."""

    def is_known(tree: Tree) -> bool:
        return all(node.symbol != "unknown" for node in tree.walk())

    if is_known(program):
        return program
    children = tuple(
        child if child.symbol or child.mention else Tree(children=tuple(filter(is_known, child.children)))
        for child in program.children
    )
    shorter = replace(program, children=children)
    asks_something = any(child.children or child.mention for child in children)
    return shorter if is_known(shorter) and asks_something else None


def essence(query: Query) -> str:
    """The same for queries that differ only in their order or their wording."""

    def plain(node: Any, key: str = "") -> Any:
        if isinstance(node, dict):
            return {name: plain(part, name) for name, part in node.items() if name not in NOT_ASKED}
        if isinstance(node, list):
            return sorted(map(plain, node), key=json.dumps) if key in UNORDERED else list(map(plain, node))
        return node

    return json.dumps(plain(query.model_dump(mode="json")))
