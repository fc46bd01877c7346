"""Trains the checker: `python -m geovec_train.reader.checking FOLDER READER [STEPS]`. The same command resumes."""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

import torch
from numpy.random import Generator
from torch.nn import functional

from geovec.query.reader import Reader
from geovec.query.reader.checker import Checker
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.pieces import padded
from geovec.query.reader.network.weights import CHECKER_FILE, save_network
from geovec_train.loop import Losses, Stage, Trainer
from geovec_train.reader.catalogues import Town
from geovec_train.reader.checking.examples import Judged, pairs_of
from geovec_train.reader.corpus.alignment import align_all
from geovec_train.reader.corpus.files import TRAINING, read_places
from geovec_train.reader.corpus.variations import Variations
from geovec_train.reader.examples import align, junk_words, without_talk
from geovec_train.reader.templates import Templates
from geovec_train.reader.training import CORPUS_SHARE, NO_LABEL, Run, cast_base, mixed_precision, of_like_length

STEPS, RATE = 3000, 2e-3
PIECES_PER_CHUNK = 800
QUESTIONS_PER_PLACE = 20


def pairs(reader: Reader, checker: Checker, random: Random) -> Iterator[Judged]:
    """A place's questions are varied within the place, since a reading must fit one catalogue."""
    places = [
        (
            place.catalogue,
            iter(Variations(list(align_all(place.questions, Finder(place.catalogue, reader.speller))), random)),
        )
        for place in read_places(*TRAINING)
    ]
    templates, junk = (
        Templates(),
        junk_words(reader.splitter.vocabulary, checker.encoder.words, list(reader.speller.lexicon)),
    )
    while True:
        if random.random() < CORPUS_SHARE:
            catalogue, written = random.choice(places)
            examples = [next(written) for _ in range(QUESTIONS_PER_PLACE)]
        else:
            town, examples = Town(random, junk), []
            catalogue, finder = town.catalogue, Finder(town.catalogue, reader.speller)
            for _ in range(QUESTIONS_PER_PLACE):
                town.new_question()
                examples += filter(None, [align(*templates.expand("question", random, town.fill), finder)])
        for example in examples:
            yield from pairs_of(without_talk(example), catalogue, reader, checker, random)


def train_checker(out: Path, start: Path, steps: int) -> None:
    """It starts from the lower layers of the reader in `start`, whose mistakes it also learns from."""
    trainer, reader = Trainer(out, seed=0), Reader.load(start)
    checker, random = Checker(fetch_base(), reader.splitter), Random(0)
    checker.encoder.layers.load_state_dict(reader.network.encoder.layers.state_dict(), strict=False)
    cast_base(checker)
    checker.eval()  # Its pairs never repeat, and dropout would only slow it.
    chunks = of_like_length(pairs(reader, checker, random), lambda one: len(one.pair.ids), PIECES_PER_CHUNK, random)

    def losses(_rng: Generator) -> Losses:
        batch, is_right, faults = zip(*next(chunks), strict=True)
        with mixed_precision(torch.device("cpu")):
            of_readings, of_pieces = checker(batch)
        labels, loss = padded(list(faults), NO_LABEL), functional.binary_cross_entropy_with_logits
        known = labels != NO_LABEL
        return {
            "readings": loss(of_readings, torch.tensor(is_right).float()),
            "words": loss(of_pieces[known], labels[known].float(), reduction="sum") / (2 * len(batch)),
        }

    def save(_steps: int) -> None:
        save_network(checker, out / CHECKER_FILE)

    hidden, head = list(checker.encoder.parameters()), list(checker.faults.parameters())
    trainer.run(Stage("readings", Run(0, steps, None, RATE).schedule, checker, losses, hidden, head, on_save=save))


if __name__ == "__main__":
    train_checker(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else STEPS)
