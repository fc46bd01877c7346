"""Writes the words that no program may pass over: `python -m geovec_train.reader.demands`."""

import json
from collections import Counter, defaultdict
from itertools import islice

from geovec.query.reader import Reader
from geovec.query.reader.coverage import DEMANDS_FILE
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.mentions.vocabulary import FUNCTION_WORDS
from geovec.query.reader.network.grammar import Step
from geovec_train.reader.corpus.alignment import align_all
from geovec_train.reader.corpus.files import TRAINING, read_places
from geovec_train.reader.examples import generate
from geovec_train.reader.held_out import HeldOut
from geovec_train.reader.templates import Templates

GENERATED = 20_000
LEAST_USES = 15
MOST_SYMBOLS = 4
LEADING = 0.6  # The share of its uses that a word's main symbol must explain.
EXCEPTIONS = 0.01
COMMON = 0.25  # A symbol in more programs than this explains nothing.


def explaining(programs: list[set[str]], counts: Counter[Step]) -> list[str] | None:
    """A few symbols of which nearly every one of these programs has one. After the main one, the rarest go first."""
    left = programs
    chosen: list[str] = []
    while len(left) > EXCEPTIONS * len(programs):
        uses = Counter(symbol for program in left for symbol in sorted(program))
        leading = [symbol for symbol, count in uses.most_common() if count >= (0.3 if chosen else LEADING) * len(left)]
        if not leading or len(chosen) == MOST_SYMBOLS:
            return None
        chosen.append(min(leading, key=counts.__getitem__) if chosen else leading[0])
        left = [program for program in left if chosen[-1] not in program]
    return chosen


def write_demands() -> None:
    speller = Reader.load().speller
    aligned = (
        one for place in read_places(*TRAINING) for one in align_all(place.questions, Finder(place.catalogue, speller))
    )
    questions = [([(token.mention, token.tag) for token in one.tokens], one.steps) for one in aligned]
    answered = (words for words, steps in questions if "unknown" not in steps)
    written = Counter(
        mention.text for words in answered for mention, tag in words if tag == "used" and not mention.kind
    )
    generated = islice(generate(Templates(), speller, ["zebra"], 0, HeldOut([], speller)), GENERATED)
    questions += [(list(zip(one.mentions, one.tags, strict=True)), one.steps) for one in generated]
    counts = Counter(step for _, steps in questions for step in set(steps))
    programs = defaultdict(list)
    for words, steps in questions:
        if "unknown" not in steps:
            symbols = {step for step in steps if isinstance(step, str) and counts[step] < COMMON * len(questions)}
            for word in {mention.text for mention, tag in words if tag == "used" and mention.kind == Kind.WORD}:
                programs[word].append(symbols)
    common = sorted(
        word for word in programs if written[word] >= LEAST_USES and word.isalpha() and word not in FUNCTION_WORDS
    )
    table = {word: " ".join(needed) for word in common if (needed := explaining(programs[word], counts))}
    DEMANDS_FILE.write_text(json.dumps(table, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_demands()
