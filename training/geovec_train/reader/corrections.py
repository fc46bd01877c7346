"""An office's own questions, each paired with a plainer wording that the reader already reads as meant."""

from pathlib import Path

from geovec.errors import GeoVecError
from geovec.query.askback import AskBack
from geovec.query.catalogue import Catalogue
from geovec.query.reader import Reader
from geovec.query.reader.coverage import NEGATIONS
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import BINDING, Mention
from geovec.query.reader.mentions.words import name_words, tidy
from geovec.query.reader.network.grammar import Step
from geovec.query.schema import Picture
from geovec_train.reader.cases import Case, read_cases
from geovec_train.reader.examples import Example


def _is_same(one: Mention, other: Mention) -> bool:
    if one.letters or one.quantity:
        return (one.letters, one.quantity) == (other.letters, other.quantity)
    named = [[(each.layer, each.field, each.values, each.ids) for each in side.referents[:1]] for side in (one, other)]
    return one.kind == other.kind and named[0] == named[1]


def _example(case: Case, catalogue: Catalogue, reader: Reader) -> Example:
    """The plain wording's program, pointing at the same names and numbers in the office's wording."""
    if not case.means:
        raise GeoVecError(f'"{case.question}" has no "means": add a plain wording of the same question.')
    if isinstance(reading := reader.read(case.means, catalogue), AskBack):
        raise GeoVecError(f'The reader cannot read "{case.means}" either, so make it plainer. It says: {reading.text}')
    if isinstance(reading.output, Picture):
        raise GeoVecError(f'"{case.means}" is about the picture, whose wordings cannot be taught; leave that line out.')
    finder = Finder(catalogue, reader.speller)
    plain, mentions = (reader.mentions(tidy(text), finder) for text in (case.means, case.question))
    steps: list[Step] = []
    for step in reader.interpret(plain)[1][0].steps:
        if isinstance(step, int):
            matches = [at for at, each in enumerate(mentions) if at not in steps and _is_same(plain[step], each)]
            if not matches:
                raise GeoVecError(f'"{case.question}" must name "{plain[step].text}" too, as its "means" does.')
            step = min(matches, key=lambda at: mentions[at].kind not in BINDING)
        steps.append(step)
    spare = [each.kind in BINDING or (each.text in NEGATIONS and "not" not in steps) for each in mentions]
    tags = ["aside" if is_spare and at not in steps else "used" for at, is_spare in enumerate(spare)]
    return Example(tidy(case.question), mentions, tags, steps)


def read_corrections(path: Path, reader: Reader) -> list[Example]:
    cases = list(read_cases(path))
    if not cases:
        raise GeoVecError(f'{path} is empty: give it one {{"question": …, "means": …}} object a line.')
    # The office's own words must not be mended into others.
    reader.speller.lexicon |= dict.fromkeys(word for case, _ in cases for word in name_words(case.question))
    return [_example(case, catalogue, reader) for case, catalogue in cases]
