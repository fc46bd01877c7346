"""Puts a run together: where it starts from, and what it is fed."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict
from itertools import cycle
from pathlib import Path
from random import Random

import torch

from geovec.errors import GeoVecError
from geovec.query.reader import Reader
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.inventory import Inventory
from geovec.query.reader.network.parser import Size
from geovec.query.reader.network.weights import DESCRIPTION_FILE, SHIPPED, Weights
from geovec_train.loop import Trainer
from geovec_train.reader.corpus.alignment import align_all
from geovec_train.reader.corpus.files import TEACHING, TRAINING, read_places
from geovec_train.reader.corpus.variations import Variations
from geovec_train.reader.corrections import read_corrections
from geovec_train.reader.examples import Example, generate, junk_words
from geovec_train.reader.held_out import HeldOut
from geovec_train.reader.lexicon import lexicon_of
from geovec_train.reader.templates import Templates
from geovec_train.reader.training import Run, reader_stage

SIZE = Size(base_layers=6, decoder_layers=3, reads_names=True)
SHARE_OF_CORRECTIONS = 0.1
UNFINISHED = "unfinished-reader-run"  # The folder in `out` that a run resumes from, and removes at its end.


def mixed(usual: Iterator[Example], others: Iterator[Example], share: float, random: Random) -> Iterator[Example]:
    while True:
        yield next(others if random.random() < share else usual)


def train_reader(out: Path, run: Run, start: Path | None, corrections: Path | None, held_out: list[Path]) -> None:
    base, work = fetch_base(), out / UNFINISHED
    resumed = (out / DESCRIPTION_FILE).exists()
    if resumed and not work.exists():
        raise GeoVecError(f"{out} holds a finished reader: name another folder with --out, and this one with --start.")
    torch.manual_seed(run.seed)
    if resumed:
        weights = Weights.load(out, base)
        run = Run(**weights.description.runs[-1])
    else:
        start = start or (SHIPPED if corrections else None)
        weights = Weights.load(start, base) if start else Weights.untrained(base, SIZE)
        weights.description.runs.append(asdict(run))
        shutil.rmtree(work, ignore_errors=True)  # A run that ended before its first save leaves nothing to resume.
    templates = Templates()
    folders = (TEACHING,) if corrections else TRAINING
    places = list(read_places(*folders)) if run.corpus_share else []
    weights.description.lexicon = lexicon_of(templates, places) + weights.description.lexicon
    reader = Reader(weights, base)
    taught = read_corrections(corrections, reader) if corrections else []
    speller, splitter = reader.speller, reader.splitter
    weights.description.lexicon = list(speller.lexicon)
    junk = junk_words(splitter.vocabulary, weights.network.encoder.words, weights.description.lexicon)
    held = HeldOut(held_out, speller)

    trainer = Trainer(work, run.seed, Inventory.current())
    weights = weights.grown(base)
    weights.network.to(trainer.device)
    # A resumed or continued run must not meet the same questions again, nor may two processes.
    seed = f"{run.seed} {len(weights.description.runs)} {run.steps_done} {trainer.processes.accelerator.process_index}"
    random, examples = Random(seed), generate(templates, speller, junk, seed, held)
    if places:
        aligned = (one for place in places for one in align_all(place.questions, Finder(place.catalogue, speller)))
        written = [one for one in aligned if not held.holds([token.mention for token in one.tokens])]
        examples = mixed(examples, iter(Variations(written, random)), run.corpus_share, random)
    if taught:  # The rest are as ever, so that the reader keeps what it knew.
        examples = mixed(examples, cycle(taught), SHARE_OF_CORRECTIONS, random)
    trainer.run(reader_stage(weights, splitter, examples, run, out))
    if trainer.processes.is_main:
        shutil.rmtree(work)
