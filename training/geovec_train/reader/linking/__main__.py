"""Trains the linker: `python -m geovec_train.reader.linking FOLDER [STEPS]`. The same command resumes."""

import sys
from itertools import chain
from pathlib import Path
from random import Random

import torch
from numpy.random import Generator
from torch.nn import functional

from geovec.query.reader.linking.linker import group_numbers
from geovec.query.reader.linking.network import USES, NameNetwork
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.pieces import Splitter
from geovec.query.reader.network.weights import LINKER_FILE, save_network
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.reader.corpus.files import TRAIN, read_places
from geovec_train.reader.corpus.phrases import NAMES, read_glossaries
from geovec_train.reader.lexicon import speller_of
from geovec_train.reader.linking.examples import (
    NO_LABEL,
    Links,
    abbreviated,
    linked_names,
    links_of,
    marked_questions,
    with_other_names,
)
from geovec_train.reader.templates import Templates
from geovec_train.reader.training import Run, mixed_precision, of_like_length

STEPS, RATE = 3000, 1e-3
PHRASES_PER_STEP = 96
WORDS_PER_STEP = 500
WITHHELD = 0.06  # The share of phrases whose entries are taken away, so that their answer is "nothing".
TERSE = 0.3
UNSURE_USE = 0.15


def link_losses(network: NameNetwork, links: Links) -> Losses:
    rows, groups = torch.randperm(len(links.phrases))[:PHRASES_PER_STEP], group_numbers(links.entries)
    held = ~(links.meant[rows] & (torch.rand(len(rows), 1) < WITHHELD))
    meant = links.meant[rows] & held
    blur = torch.rand(len(rows), 1) * (torch.rand(len(rows), 1) < 2 * UNSURE_USE)
    other = functional.one_hot(torch.randint(len(USES), (len(rows),)), len(USES))
    uses = (1 - blur) * functional.one_hot(links.uses[rows], len(USES)) + blur * other
    with mixed_precision(torch.device("cpu")):
        phrases = network.embed([links.phrases[row].words for row in rows], [0] * len(rows))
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
    return {"links": -odds.masked_fill(~right, -1e4).logsumexp(dim=1).mean(), "values": member_loss / len(rows)}


def train_linker(out: Path, steps: int) -> None:
    trainer, random = Trainer(out, seed=0), Random(0)
    base = fetch_base()
    network, places = NameNetwork(base, Splitter(base, reads_names=True)), list(read_places(TRAIN))
    speller = speller_of(Templates(), places, network.splitter)
    catalogues = [links_of(place.catalogue, linked_names(place), speller) for place in places]
    glossaries = (one for path in sorted(NAMES.glob("*.txt")) for one in read_glossaries(path))
    catalogues += [links_of(one.catalogue, one.names, speller) for one in glossaries]
    questions = [runs for place in places for runs in marked_questions(place, speller)]
    chunks = of_like_length(
        with_other_names(questions, catalogues, random), lambda one: len(one[0]), WORDS_PER_STEP, random
    )

    terse = [abbreviated(links, random) for links in catalogues]

    def losses(_rng: Generator) -> Losses:
        words, labels = zip(*next(chunks), strict=True)
        with mixed_precision(torch.device("cpu")):
            logits = torch.cat(network.label_words(words))
        span_loss = functional.cross_entropy(
            logits, torch.tensor([*chain(*labels)]), ignore_index=NO_LABEL, reduction="sum"
        )
        return {
            "spans": 3 * span_loss / WORDS_PER_STEP,
            **link_losses(network, random.choice(terse if random.random() < TERSE else catalogues)),
        }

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
