"""Training examples: generated questions, put through the same mention finder as users' questions."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from random import Random
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from geovec.query.reader.coverage import is_spoken_for
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.mention import BINDING, Mention
from geovec.query.reader.mentions.words import Speller, stem, tidy
from geovec.query.reader.network.grammar import MAX_STEPS, SLOTS, Step, slots_of
from geovec_train.reader.catalogues import Town
from geovec_train.reader.held_out import HeldOut
from geovec_train.reader.noise import roughen
from geovec_train.reader.templates import Program, Segment, Templates

QUESTIONS_PER_TOWN = 100
MAX_WORDS = 56
HIDDEN_NAMES = 0.5
SYNONYM_SIMILARITY = 0.6


class Example(NamedTuple):
    text: str
    mentions: list[Mention]
    tags: list[str]
    steps: list[Step]
    hidden: frozenset[int] = frozenset()  # The names whose own words the network is not shown.


def without_talk(example: Example) -> Example:
    kept = [at for at, tag in enumerate(example.tags) if tag != "aside"]
    steps = [step if isinstance(step, str) else kept.index(step) for step in example.steps]
    return Example("", [example.mentions[at] for at in kept], [example.tags[at] for at in kept], steps)


def junk_words(vocabulary: dict[str, int], embeddings: Tensor, lexicon: list[str]) -> list[str]:
    """English words that stand for things the data does not hold.

    Near-synonyms of the wordings' own words are left out, so that the base's sense of them can carry over.
    """
    known = set(map(stem, lexicon))
    words = sorted(word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 3)
    words = [word for word in words if stem(word) not in known and not word.endswith("ly")]
    unit = functional.normalize(embeddings, dim=1)
    known_rows = [vocabulary[word] for word in lexicon if word in vocabulary]
    nearest = (unit[[vocabulary[word] for word in words]] @ unit[known_rows].T).amax(dim=1)
    return [word for word, similarity in zip(words, nearest.tolist(), strict=True) if similarity < SYNONYM_SIMILARITY]


def align(segments: list[Segment], program: Program, finder: Finder) -> Example | None:
    """The example, or None where the finder reads the names in it otherwise than they were meant."""
    texts = [tidy(segment.text) for segment in segments]
    segments = [segment for segment, text in zip(segments, texts, strict=True) if text]
    texts = list(filter(None, texts))
    ends = list(accumulate(len(text) + 1 for text in texts))
    mentions = finder.find(" ".join(texts))
    spans = [segments[bisect_right(ends, each.start) : bisect_right(ends, each.end - 1) + 1] for each in mentions]
    found = {segment: at for at, span in enumerate(spans) for segment in span if mentions[at].kind}
    steps = [step if isinstance(step, str) else found.get(step, -1) for step in program]
    pointers = [step for step in steps if isinstance(step, int)]
    if -1 in pointers or len(set(pointers)) < len(pointers) or len(steps) > MAX_STEPS or len(mentions) > MAX_WORDS:
        return None
    for step, slot in zip(steps, slots_of(steps), strict=True):
        if isinstance(step, int) and mentions[step].kind not in SLOTS[slot].kinds:
            return None
    tags = ["used" if at in pointers else span[0].tag for at, span in enumerate(spans)]
    for at, (mention, tag) in enumerate(zip(mentions, tags, strict=True)):
        excused = tag == "aside" or (tag == "used" and "unknown" in steps and any(each.filled for each in spans[at]))
        excused = excused or is_spoken_for(mention, steps, (mentions[one] for one in pointers))
        if (
            mention.kind in BINDING
            and at not in pointers
            and not excused
            and (tag == "missing" or "unknown" not in steps)
        ):
            return None
    return Example(" ".join(texts), mentions, tags, steps)


def generate(
    templates: Templates, speller: Speller, junk: list[str], seed: int | str, held_out: HeldOut
) -> Iterator[Example]:
    """An endless stream, over a new catalogue every hundred questions."""
    random = Random(seed)
    while True:
        town = Town(random, junk)
        finder = Finder(town.catalogue, speller)
        for _ in range(QUESTIONS_PER_TOWN):
            town.new_question()
            segments, program = templates.expand("question", random, town.fill)
            roughen(segments, random)
            example = align(segments, program, finder)
            if example and not held_out.holds(example.mentions):
                # The templates have few names, which the network must not learn by heart.
                hidden = frozenset(at for at in range(len(example.mentions)) if random.random() < HIDDEN_NAMES)
                yield example._replace(hidden=hidden)
