"""Fits the weights of a reading's signs to the development questions: `python -m geovec_train.reader.calibration`."""

import json
from collections.abc import Iterable, Iterator

import torch
from torch.nn import functional

from geovec.query.checking import check
from geovec.query.reader import Reader
from geovec.query.reader.confidence import WEIGHTS_FILE, Signs
from geovec.query.schema import Query
from geovec_train.reader.corpus.files import DEVELOPMENT, read_places
from geovec_train.reader.scoring import Case, cases_of

DECAY = 1e-3


def judged_signs(reader: Reader, cases: Iterable[Case]) -> Iterator[tuple[Signs, bool]]:
    """For each question that only its confidence keeps from being answered, whether the answer would be right."""
    seen: list[Signs] = []

    def note(signs: Signs) -> float:
        seen.append(signs)
        return 1

    reader.confidence = note
    for case in cases:
        seen.clear()
        reading = reader.read(case.question, case.catalogue, case.previous)
        if seen and isinstance(reading, Query) and not check(reading, case.catalogue):
            yield seen[-1], case.is_meant(reading)


def fit(judged: list[tuple[Signs, bool]]) -> Signs:
    """Logistic regression."""
    signs, is_right = (torch.tensor(column).float() for column in zip(*judged, strict=True))
    weights = torch.zeros(signs.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = (
            functional.binary_cross_entropy_with_logits(signs @ weights, is_right) + DECAY * weights[1:].square().sum()
        )
        total.backward()
        return total

    optimizer.step(loss)
    return Signs(*(round(weight, 3) for weight in weights.tolist()))


if __name__ == "__main__":
    shipped = Reader.load()
    fitted = fit(list(judged_signs(shipped, cases_of(read_places(DEVELOPMENT), shipped.speller))))
    WEIGHTS_FILE.write_text(json.dumps(fitted._asdict(), indent=0) + "\n", encoding="utf-8")
