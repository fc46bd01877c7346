"""Programs that ask the same thing in two ways. The network's doubt between them is no doubt about the question."""

from collections.abc import Iterator, Sequence

from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.network.beam_search import Program
from geovec.query.reader.network.grammar import Step

LIKELY_TOO = 0.1
PROFILE = ("profile", "ONE", "end")
# ONE is a single parcel, and the other capitals are any one step.
TWINS = [
    ("values ONE end tally_borders X end", "count X borders ONE end end"),
    ("values ONE end tally_in X end", "count X in ONE end end"),
    ("values ONE end tally_within X N end", "count X at_most distance ONE N end end"),
    ("values ONE end nearest X end", "list X lowest distance ONE single"),
    ("values ONE end lookup X end", "list X in ONE end"),
    (" ".join(PROFILE), "list ONE end"),
    ("values ONE end X end", "total ONE end X end"),
    ("values ONE end distance X end", "values X end distance ONE end"),
    ("check ONE end in X end", "check_any X in ONE end"),
    ("check ONE end at_most distance X N end", "check_any X at_most distance ONE N end"),
    ("check ONE end borders X end", "check X end borders ONE end"),
    ("check ONE end touches X end", "check X end touches ONE end"),
]
PATTERNS = [(first.split(), second.split()) for first, second in TWINS]


def twins_of(steps: Sequence[Step], mentions: Sequence[Mention], selected: int = 0) -> Iterator[tuple[Step, ...]]:
    for pattern, twin in (*PATTERNS, *(pair[::-1] for pair in PATTERNS)):
        if len(pattern) == len(steps) and all(
            word == step for word, step in zip(pattern, steps, strict=True) if word.islower()
        ):
            filled: dict[str, Step] = dict(zip(pattern, steps, strict=True))
            is_mutual = pattern[0] != twin[0] or _is_one(filled["X"], mentions)
            if is_mutual and (_is_one(filled["ONE"], mentions) or (filled["ONE"], selected) == ("selection", 1)):
                yield tuple(word if word.islower() else filled[word] for word in twin)


def pooled(programs: list[Program], mentions: Sequence[Mention], selected: int = 0) -> list[Program]:
    """The likelier of two twins takes the odds of both."""
    odds: dict[tuple[Step, ...], float] = {}
    for probability, steps in programs:
        kept = next((twin for twin in twins_of(steps, mentions, selected) if twin in odds), steps)
        if "nearest" in kept:  # "Which is nearest?" is answered with the feature itself, which can then be selected.
            kept = next(twins_of(kept, mentions, selected), kept)
        if kept[0] == "list" and len(kept) == len(PROFILE):  # A bare address asks for all about it.
            kept = next(twins_of(kept, mentions, selected), kept)
        odds[kept] = odds.get(kept, 0) + probability
    for steps in [one for one in odds if one[0] == "list"]:
        # In doubt between a list and the same with its owners, the second holds the first.
        if odds.get(with_owners := ("values", *steps[1:], "owner", "end"), 0) > LIKELY_TOO:
            odds[with_owners] += odds.pop(steps)
    return [Program(probability, steps) for steps, probability in odds.items()]


def _is_one(step: Step, mentions: Sequence[Mention]) -> bool:
    if isinstance(step, str):
        return False
    mention = mentions[step]
    return len(mention.letters) == 1 or (mention.kind == Kind.PLACE and mention.sort == "address")
