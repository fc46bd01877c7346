"""Other scenes' readings and looks, and so their answers, for the words that rehearsal has cached."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor

from geovec.model.backbone.adapters import pixels_of
from geovec.model.encoder.marker_detector import LOOKS
from geovec.model.inputs import fine_footprints
from geovec.model.v1.relation_readers import Readings
from geovec.model.vlm import GeoVecVLM
from geovec_train.data.dataset import Dataset
from geovec_train.data.drawings import draw_picture
from geovec_train.data.example import Example
from geovec_train.data.labels import NESTINGS
from geovec_train.data.tasks import Case, draw_case, picture_answer
from geovec_train.pretraining.readers import encode_example
from geovec_train.terminal import CONSOLE

NESTING_TRIES = 200
MATCH_COUNTS = (0.17, 0.68, 0.12, 0.03)  # how often 0, 1, 2 and 3 parcels look as the question says


@dataclass(frozen=True)
class Donor:
    example: Example
    readings: Readings


class ReadingDonors:
    @torch.no_grad()
    def __init__(self, model: GeoVecVLM, dataset: Dataset, indices: list[int]) -> None:
        self.donors = []
        for example in map(dataset.__getitem__, track(indices, "Reading the scenes", console=CONSOLE)):
            scene = encode_example(example, model.encoder, model.config.encoder)
            readings = model.readers(scene.tokens, scene.states, scene.points)
            self.donors.append(Donor(replace(example, backdrop=()), readings))
        self.donors.sort(key=lambda donor: -donor.example.scene.selected)
        self.sizes = np.array([donor.example.scene.selected for donor in self.donors])

    def recast(self, scripted: Case, lettered: int, rng: Generator) -> tuple[Case, Readings]:
        """A case of the same kind from another scene, lettered so that the scripted words ask it."""
        donor, case = self._find(scripted, lettered, rng)
        letter_of = dict(zip((*case.roles, *case.candidates), (*scripted.roles, *scripted.candidates), strict=True))
        spare = (parcel for parcel in rng.permutation(donor.example.scene.selected).tolist() if parcel not in letter_of)
        parcel_of = {letter: parcel for parcel, letter in letter_of.items()}
        order = [parcel_of[letter] if letter in parcel_of else next(spare) for letter in range(lettered)]
        own, pair, point = donor.readings.own, donor.readings.pair, donor.readings.point
        return case.relettered(letter_of), Readings(own[order], pair[order][:, order], point[case.point, order])

    def _find(self, scripted: Case, lettered: int, rng: Generator) -> tuple[Donor, Case]:
        large_enough = (self.sizes >= lettered).sum()
        if scripted.about_picture:
            return self.donors[rng.integers(large_enough)], replace(scripted, answer="")
        # Few scenes hold a nested pair, so the nesting is drawn first and then looked for.
        nesting = int(rng.integers(len(NESTINGS))) if scripted.family == "parcel_topology" else 0
        tries = 0
        while True:
            donor, tries = self.donors[rng.integers(large_enough)], tries + 1
            case = draw_case(donor.example, scripted.kind, len(scripted.candidates), rng)
            if case and not case.ambiguous and (case.nesting == nesting or tries > NESTING_TRIES):
                return donor, case


class LookDonors:
    """A parcel's looks depend on no other parcel, so a scene's can be put together from many pictures."""

    @torch.no_grad()
    def __init__(self, model: GeoVecVLM, dataset: Dataset, indices: list[int]) -> None:
        seen, truths = [], []
        for index in track(indices, "Looking at the pictures", console=CONSOLE):
            example = dataset[index]
            drawing = draw_picture(example, np.random.default_rng(index))
            pixels, footprints = pixels_of(drawing.image), fine_footprints(example.scene)
            seen.append(model.look(pixels.to(model.device), footprints.to(model.device)).looks)
            truths.append(drawing.looks)
        self.seen, self.truth = torch.cat(seen), np.concatenate(truths)
        self.rows = [[np.flatnonzero(self.truth[:, look] == shows) for shows in (0, 1)] for look in range(LOOKS)]

    def recast(self, case: Case, lettered: int, rng: Generator) -> tuple[Case, Tensor]:
        if not case.about_picture:
            return case, self.seen[rng.integers(len(self.seen), size=lettered)]
        others, matching = self.rows[case.look]
        count = min(rng.choice(len(MATCH_COUNTS), p=MATCH_COUNTS), lettered, len(matching))
        rows = rng.permutation([*rng.choice(matching, count), *rng.choice(others, lettered - count)])
        return replace(case, answer=picture_answer(self.truth[rows, case.look])), self.seen[rows]
