"""A long question as clauses. Talk is set aside, and the items of a list are read one at a time."""

import math
from collections.abc import Callable, Iterator
from itertools import groupby

from geovec.query.reader.coverage import Tagged, possible_subjects
from geovec.query.reader.mentions.mention import BINDING, Kind, Mention
from geovec.query.reader.network.beam_search import Program
from geovec.query.reader.network.grammar import START, Step, advance

STOPS = {";", ":", ".", "?", "!"}
SURELY_TALK = 0.9
LEAST_CLAUSES = 3
SCREEN = ("list", "parcels")


def talk_in(tagged: list[Tagged]) -> list[list[Mention]]:
    """The stretches that are surely talk. One unsure name or amount keeps its stretch in the question."""
    subjects = possible_subjects(tagged)
    stretches = []
    for is_talk, words in groupby(tagged, key=lambda word: word.aside > 0.5):
        run = list(words)
        sure = is_talk and sum(word.aside for word in run) / len(run) >= SURELY_TALK
        if (
            sure
            and subjects.isdisjoint(word.mention for word in run)
            and all(word.aside >= SURELY_TALK for word in run if word.mention.kind in BINDING)
        ):
            stretches.append([word.mention for word in run])
    return stretches


def clauses_of(mentions: list[Mention]) -> list[list[int]]:
    clauses: list[list[int]] = [[]]
    for at, mention in enumerate(mentions):
        clauses[-1].append(at)
        if mention.kind == Kind.WORD and mention.text in STOPS and len(clauses[-1]) > 1:
            clauses.append([])
    return [clause for clause in clauses if clause]


def read_apart(mentions: list[Mention], best: Callable[[list[Mention]], Program | None]) -> Program | None:
    """The program of the question's head with its first condition, and then each other condition, read alone."""
    clauses = clauses_of(mentions)
    if len(clauses) < LEAST_CLAUSES:
        return None

    def read(places: list[int]) -> Program | None:
        program = best([mentions[at] for at in places])
        return program and program._replace(
            steps=tuple(step if isinstance(step, str) else places[step] for step in program.steps)
        )

    alone = [(clause, read([at for at in clause if mentions[at].text != ";"] or clause)) for clause in clauses]
    later = [(clause, program) for clause, program in alone if program and _is_condition(program.steps)][1:]
    taken = {at for clause, _ in later for at in clause}
    head = read([at for at in range(len(mentions)) if at not in taken]) if later else None
    if head is None or (place := max(_list_ends(head.steps), default=None)) is None:
        return None
    added = tuple(step for _, program in later for step in program.steps[len(SCREEN) : -1])
    probability = head.probability * math.prod(program.probability for _, program in later)
    return Program(probability, (*head.steps[:place], *added, *head.steps[place:]))


def _is_condition(steps: tuple[Step, ...]) -> bool:
    return steps[:2] == SCREEN and len(steps) > len(SCREEN) + 1 and list(_list_ends(steps)) == [len(steps) - 1]


def _list_ends(steps: tuple[Step, ...]) -> Iterator[int]:
    """Where the query's own lists of conditions close."""
    stack, depth = advance(START, steps[0]), len(advance(START, steps[0]))
    for at, step in enumerate(steps[1:], start=1):
        after = advance(stack, step)
        if len(stack) <= depth and stack[0] in ("narrowing", "conditions") and step in ("end", "highest", "lowest"):
            yield at
        stack, depth = after, min(depth, len(after))
