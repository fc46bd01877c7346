"""Beam search for the likeliest programs that the grammar allows."""

import math
from typing import NamedTuple

import torch

from geovec.query.reader.network.grammar import START, Stack, Step, advance
from geovec.query.reader.network.parser import Encoded, Network
from geovec.query.reader.network.pieces import Pieces

BEAM = 4
LEAST_PROBABILITY = 0.005


class Program(NamedTuple):
    probability: float
    steps: tuple[Step, ...]


class Draft(NamedTuple):
    probability: float = 1.0
    steps: tuple[Step, ...] = ()
    actions: tuple[int, ...] = ()
    slots: tuple[int, ...] = ()
    stack: Stack = START


def search(network: Network, encoded: Encoded, pieces: Pieces) -> list[Program]:
    """Whole programs for one question, the likeliest first."""
    drafts, programs = [Draft()], []
    symbols, slot_names = network.inventory.symbols, list(network.inventory.slots)
    for _ in range(network.inventory.steps):
        slots = [(*draft.slots, slot_names.index(draft.stack[0])) for draft in drafts]
        actions = torch.tensor([(*draft.actions, 0) for draft in drafts])
        repeated = Encoded(*(tensor.expand(len(drafts), *tensor.shape[1:]) for tensor in encoded))
        best = network.score(repeated, actions, torch.tensor(slots))[:, -1].topk(BEAM)
        grown = []
        for draft, filled, scores, choices in zip(
            drafts, slots, best.values.tolist(), best.indices.tolist(), strict=True
        ):
            for score, action in zip(scores, choices, strict=True):
                probability = draft.probability * math.exp(score)
                if probability >= LEAST_PROBABILITY:
                    step: Step = (
                        symbols[action] if action < len(symbols) else pieces.firsts.index(action - len(symbols))
                    )
                    stack = advance(draft.stack, step)
                    grown.append(Draft(probability, (*draft.steps, step), (*draft.actions, action), filled, stack))
        programs += [Program(draft.probability, draft.steps) for draft in grown if not draft.stack]
        drafts = sorted((draft for draft in grown if draft.stack), key=lambda draft: -draft.probability)[:BEAM]
        if not drafts:
            break
    return sorted(programs, key=lambda program: -program.probability)
