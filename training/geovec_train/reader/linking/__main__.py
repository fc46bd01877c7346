"""Trains the linker: `python -m geovec_train.reader.linking FOLDER [STEPS]`. The same command resumes."""

import sys
from pathlib import Path
from random import Random

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from geovec.query.reader.linking.linker import group_numbers
from geovec.query.reader.linking.network import USES, NameNetwork
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.pieces import Splitter
from geovec.query.reader.network.weights import LINKER_FILE, save_network
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.reader.corpus.files import TRAINING, read_places
from geovec_train.reader.corpus.phrases import NAMES, read_glossaries
from geovec_train.reader.lexicon import speller_of
from geovec_train.reader.linking.examples import (
    NO_LABEL,
    Links,
    Marked,
    NameSwapper,
    abbreviated,
    links_of,
    marked_place,
)
from geovec_train.reader.templates import Templates
from geovec_train.reader.training import Run, cast_base, mixed_precision

STEPS, RATE = 4000, 1e-3
PHRASES_PER_STEP = 96
WORDS_PER_STEP = 700
SWAPPED = 0.25
WITH_GLOSSARY = 0.6
WITHHELD = 0.06  # The share of phrases whose entries are taken away, so that their answer is "nothing".
TERSE = 0.3
UNSURE_USE = 0.15
CPU = torch.device("cpu")


def link_loss(network: NameNetwork, links: Links, rows: list[int], settings: Tensor) -> Tensor:
    groups = group_numbers(links.entries)
    held = ~(links.meant[rows] & (torch.rand(len(rows), 1) < WITHHELD))
    meant = links.meant[rows] & held
    blur = torch.rand(len(rows), 1) * (torch.rand(len(rows), 1) < 2 * UNSURE_USE)
    other = functional.one_hot(torch.randint(len(USES), (len(rows),)), len(USES))
    uses = (1 - blur) * functional.one_hot(links.uses[rows], len(USES)) + blur * other
    with mixed_precision(CPU):
        phrases = network.embed_phrases([links.phrases[row] for row in rows], settings)
        vectors = network.embed_entries(links.entries)
    sorts = torch.tensor([entry.sort for entry in links.entries])
    matches, members = network.score(phrases, uses, vectors, sorts, links.clues[rows].float(), groups, held)
    odds = functional.pad(matches, (0, 1)).log_softmax(dim=1)
    right = torch.cat([meant, ~meant.any(dim=1, keepdim=True)], dim=1)
    is_value = torch.tensor([entry.value is not None for entry in links.entries])
    siblings = (meant.float() @ (groups[:, None] == groups).float() > 0) & is_value
    member_loss = functional.binary_cross_entropy_with_logits(
        members[siblings], meant[siblings].float(), reduction="sum"
    )
    return (member_loss - odds.masked_fill(~right, -1e4).logsumexp(dim=1).sum()) / max(len(rows), PHRASES_PER_STEP / 2)


def span_loss(network: NameNetwork, questions: list[Marked]) -> tuple[Tensor, dict[int, Tensor]]:
    """With the mean state of each name that has a row of links."""
    in_order = sorted(questions, key=lambda one: len(one.words))
    half = 2 * len(in_order) // 3  # The long ones go apart, so that little work goes on padding.
    with mixed_precision(CPU):
        parts = filter(None, (in_order[:half], in_order[half:]))
        states = [each for part in parts for each in network.read([one.words for one in part])]
        logits = network.spans(torch.cat(states)).float()
    labels = torch.tensor([label for one in in_order for label in one.labels])
    settings = {
        row: own[words].mean(dim=0)
        for one, own in zip(in_order, states, strict=True)
        for row, words in one.rows.items()
    }
    return functional.cross_entropy(logits, labels, ignore_index=NO_LABEL, reduction="sum") / WORDS_PER_STEP, settings


def train_linker(out: Path, steps: int) -> None:
    trainer, base = Trainer(out, seed=0), fetch_base()
    network, places = NameNetwork(base, Splitter(base, reads_names=True)), list(read_places(*TRAINING))
    cast_base(network)
    speller, random = speller_of(Templates(), places, network.splitter), Random(0)
    asked = [marked_place(place, speller) for place in places]
    glossaries = (one for path in sorted(NAMES.glob("*.txt")) for one in read_glossaries(path))
    catalogues = [links for links, _ in asked] + [links_of(one.catalogue, one.names, speller) for one in glossaries]
    terse = [abbreviated(links, random) for links in catalogues]
    swapper = NameSwapper(catalogues, random)

    def losses(rng: Generator) -> Losses:
        """The questions of one place, and then the phrases of one glossary."""
        random.seed(int(rng.integers(2**31)))
        at, spelt = random.randrange(len(asked)), terse if random.random() < TERSE else catalogues
        questions: list[Marked] = []
        for runs in random.sample(asked[at][1], len(asked[at][1])):
            if sum(len(one.words) for one in questions) < WORDS_PER_STEP:
                questions.append(swapper.marked(runs, SWAPPED))
        spans, settings = span_loss(network, questions)
        found = {"spans": 3 * spans}
        if settings:
            found["links"] = link_loss(network, spelt[at], list(settings), torch.stack(list(settings.values())))
        if random.random() < WITH_GLOSSARY:
            links = random.choice(spelt[len(asked) :])
            rows = torch.randperm(len(links.phrases))[:PHRASES_PER_STEP].tolist()
            found["phrases"] = link_loss(network, links, rows, torch.zeros(len(rows), network.encoder.width))
        return found

    schedule = Run(0, steps, None, RATE).schedule.model_copy(update={"batch": 1})
    heads = [each for name, each in network.named_parameters() if not name.startswith("encoder.")]
    trainer.run(
        Stage(
            "names",
            schedule,
            network,
            losses,
            list(network.encoder.parameters()),
            heads,
            on_save=lambda _: save_network(network, out / LINKER_FILE),
        )
    )


if __name__ == "__main__":
    train_linker(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else STEPS)
