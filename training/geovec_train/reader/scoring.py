"""Scores a reader on the corpus's development questions: `python -m geovec_train.reader.scoring [FOLDER]`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from geovec.query.askback import AskBack, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.checking import check
from geovec.query.reader import Reader
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.words import Speller
from geovec.query.reader.network.grammar import Step, parse
from geovec.query.reader.reader import Settings
from geovec.query.reader.readings import essence
from geovec.query.reader.twins import twins_of
from geovec.query.schema import Query
from geovec_train.reader.corpus.alignment import Aligned, AlignmentError, align
from geovec_train.reader.corpus.files import DEVELOPMENT, Place, read_places


class Case(NamedTuple):
    """`meant` is None where the question must be declined."""

    question: str
    catalogue: Catalogue
    previous: Query | None
    meant: Query | None
    aligned: Aligned

    def is_meant(self, query: Query) -> bool:
        twins = twins_of(self.aligned.steps, [one.mention for one in self.aligned.tokens])
        others = (meaning(self.aligned, steps, self.catalogue, self.previous) for steps in twins)
        return self.meant is not None and any(one and essence(one) == essence(query) for one in (self.meant, *others))


def cases_of(places: Iterable[Place], speller: Speller) -> Iterator[Case]:
    """Leaves out the labels that make no query, such as a reply's, and the follow-ups to them."""
    for place in places:
        finder = Finder(place.catalogue, speller)
        last: Query | None = None
        for question in place.questions:
            previous = last if question.follows else None
            last = None
            try:
                aligned = align(question, finder)
            except AlignmentError:
                continue
            if {"unknown", "looks", "seen"}.isdisjoint(aligned.steps):
                last = (
                    None
                    if question.follows and not previous
                    else meaning(aligned, aligned.steps, place.catalogue, previous)
                )
                if last is None:
                    continue
            yield Case(question.text, place.catalogue, previous, last, aligned)


def meaning(aligned: Aligned, steps: Iterable[Step], catalogue: Catalogue, previous: Query | None) -> Query | None:
    names = Resolver(aligned.text, [one.mention for one in aligned.tokens if one.tag != "aside"], catalogue)
    try:
        query = build(parse(steps, [one.mention for one in aligned.tokens]), Parts(names, previous))
    except (UnclearError, ValidationError):
        return None
    return query if isinstance(query, Query) and check(query, catalogue) is None else None


def verdict(case: Case, reading: Query | AskBack) -> str:
    if isinstance(reading, Query) and not (asked := check(reading, case.catalogue)):
        return "right" if case.is_meant(reading) else "wrong"
    if case.meant is None:
        return "right"
    choices = reading.choices if isinstance(reading, AskBack) else asked.choices if asked else ()
    return "one click" if any(one.query and case.is_meant(one.query) for one in choices) else "asked back"


def score(reader: Reader, cases: Iterable[Case]) -> dict[str, float]:
    counts = Counter(verdict(case, reader.read(case.question, case.catalogue, case.previous)) for case in cases)
    return {name: round(counts[name] / counts.total(), 3) for name in ("right", "one click", "asked back", "wrong")}


if __name__ == "__main__":
    loaded = Reader.load(Path(sys.argv[1]) if sys.argv[1:] else None)
    cases = list(cases_of(read_places(DEVELOPMENT), loaded.speller))
    print(len(cases), "questions:", score(loaded, cases))
    for part in ("links", "clauses", "checks", "checker"):
        loaded.settings = Settings(**{part: False})
        print(f"without {part}:", score(loaded, cases))
