"""Puts a run together: where it starts from, and what it is fed."""

from dataclasses import asdict
from pathlib import Path
from random import Random

import torch

from geovec.errors import GeoVecError
from geovec.query.reader import Reader
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.parser import Size, Splitter
from geovec.query.reader.network.weights import DESCRIPTION_FILE, SHIPPED, Weights
from geovec_train.reader.corrections import mixed, read_corrections
from geovec_train.reader.examples import generate, junk_words, lexicon_of
from geovec_train.reader.held_out import HeldOut
from geovec_train.reader.templates import Templates
from geovec_train.reader.training import Run, train


def train_reader(out: Path, run: Run, start: Path | None, corrections: Path | None, held_out: list[Path]) -> None:
    base = fetch_base()
    torch.manual_seed(run.seed)
    if (out / DESCRIPTION_FILE).exists():
        weights = Weights.load(out, base)
        run = Run(**weights.description.runs[-1])
        if run.progress >= 1:
            raise GeoVecError(f"{out} holds a finished reader: name another folder with --out.")
    else:
        start = start or (SHIPPED if corrections else None)
        weights = Weights.load(start, base) if start else Weights.untrained(base, Size())
        weights.description.runs.append(asdict(run))
    splitter, templates = Splitter(base), Templates()
    weights.description.lexicon = lexicon_of(templates) + weights.description.lexicon
    reader = Reader(weights, splitter)
    taught = read_corrections(corrections, reader) if corrections else []
    speller = reader.speller
    weights.description.lexicon = list(speller.lexicon)
    junk = junk_words(splitter.vocabulary, weights.network.encoder.words, weights.description.lexicon)
    # A resumed or continued run must not meet the same questions again.
    seed = f"{run.seed} {len(weights.description.runs)} {run.steps_done}"
    examples = generate(templates, speller, junk, seed, HeldOut(held_out, speller))
    weights = weights.grown(base)
    train(weights, splitter, mixed(examples, taught, Random(seed)) if taught else examples, run, out)
