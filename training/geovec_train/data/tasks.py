"""Cases of the six question families, and of questions about the picture, with exact answers (paper B.2)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from geovec.geometry import predicates
from geovec.model.backbone.prompt import LETTERS
from geovec.model.encoder.marker_detector import ANY_MARKER, COLOURED_MARKERS, FILLS, LOOKS
from geovec_train.data.example import Example
from geovec_train.data.labels import NESTINGS, OTHER_NESTING

# A kind is one way to ask within a family.
FAMILIES = {
    "direction": ("direction",),
    "proximity": ("nearest_parcel", "farthest_parcel"),
    "parcel_topology": ("relation", "relation", "is_inside", "does_contain"),
    "point_topology": ("point_is_inside", "point_is_inside", "point_is_outside", "point_side"),
    "area": ("largest", "smallest"),
    "distance": ("nearest_to_point", "farthest_from_point"),
}
# Those that have a structured decoder, and that stage 1 draws (A.3).
DECODED_FAMILIES = ("direction", "proximity", "parcel_topology")
PICTURE_FAMILIES = {"marker": ("marker", "coloured_marker", "coloured_marker"), "colour": ("coloured",)}
KINDS_OF = FAMILIES | PICTURE_FAMILIES
FAMILY_OF = {kind: family for family, kinds in KINDS_OF.items() for kind in kinds}
LOOKS_OF = {
    "marker": range(ANY_MARKER, COLOURED_MARKERS),
    "coloured_marker": range(COLOURED_MARKERS, FILLS),
    "coloured": range(FILLS, LOOKS),
}
HIGHEST_WINS = {"farthest_parcel", "largest", "farthest_from_point"}
ROLE_COUNTS = {"direction": 2, "proximity": 1, "parcel_topology": 2, "point_topology": 1}
CHOOSING = {"proximity", "area", "distance"}

SECTOR_MARGIN = 3.0  # degrees
CANDIDATE_MARGIN = 1.05
BOUNDARY_MARGIN = 1 / 200  # of the window's side


@dataclass(frozen=True)
class Case:
    """Parcels are indices of the selection. An answer is a word, or the chosen parcel."""

    kind: str
    roles: tuple[int, ...]
    candidates: tuple[int, ...]
    point: int  # an index of the example's points; only some families ask about it
    answer: str | int
    nesting: int = 0  # of role 1 to role 2, an index of NESTINGS
    displacement: tuple[float, float] = (0.0, 0.0)  # from role 2 to role 1, in window sides
    look: int = LOOKS  # what to look for in the picture; LOOKS is nothing
    ambiguous: bool = False  # too close to call, and so never asked

    @property
    def family(self) -> str:
        return FAMILY_OF[self.kind]

    @property
    def about_picture(self) -> bool:
        return self.look != LOOKS

    @property
    def answer_text(self) -> str:
        return self.answer if isinstance(self.answer, str) else LETTERS[self.answer]

    def relettered(self, new: Mapping[int, int]) -> "Case":
        return replace(
            self,
            roles=tuple(new[parcel] for parcel in self.roles),
            candidates=tuple(new[parcel] for parcel in self.candidates),
            answer=self.answer if isinstance(self.answer, str) else new[self.answer],
        )


def draw_candidate_count(family: str, selected: int, rng: Generator) -> int | None:
    """Everything on offer, or a few named parcels. None where the selection is too small for the family."""
    available = selected - ROLE_COUNTS.get(family, 0)
    if family not in CHOOSING:
        return 0 if available >= 0 else None
    if available < 2:
        return None
    if rng.random() < (0.25 if family == "proximity" else 0.55):
        return available
    return min(available, int(rng.choice([2, 3, 4, 5], p=[0.6, 0.2, 0.15, 0.05])))


def draw_case(example: Example, kind: str, candidates: int, rng: Generator, point: int | None = None) -> Case | None:
    """None where the scene lacks the answer that was drawn to keep the classes even."""
    labels, family = example.labels, FAMILY_OF[kind]
    if kind in LOOKS_OF:
        return None if example.looks is None else _draw_picture_case(example.looks, kind, rng)
    points = np.arange(len(example.points)) if point is None else np.array([point])
    point = int(rng.choice(points))
    parcels = rng.permutation(example.scene.selected).tolist()
    roles = tuple(parcels[: ROLE_COUNTS.get(family, 0)])

    if family == "direction":
        bearing = labels.bearing[roles]
        if labels.nesting[roles] == OTHER_NESTING:
            return None
        here, there = (
            example.scene.window.normalise(np.array(example.scene.parcels[r].centroid.coords[0])) for r in roles
        )
        close = abs(bearing % 45 - 22.5) < SECTOR_MARGIN
        return Case(
            kind, roles, (), point, predicates.sector(bearing), displacement=tuple(here - there), ambiguous=close
        )

    if family == "parcel_topology":
        nesting = int(rng.integers(len(NESTINGS)))
        if not len(pairs := np.argwhere(labels.nesting == nesting)):
            return None
        word = NESTINGS[nesting]
        answers = {"relation": word, "is_inside": _yes(word == "inside"), "does_contain": _yes(word == "contains")}
        return Case(kind, tuple(rng.choice(pairs).tolist()), (), point, answers[kind], nesting=nesting)

    if family == "point_topology":
        inside = rng.random() < 0.5
        if not len(pairs := np.argwhere(labels.covered[points] == inside)):
            return None
        row, parcel = rng.choice(pairs).tolist()
        side = "inside" if inside else "outside"
        answers = {"point_is_inside": _yes(inside), "point_is_outside": _yes(not inside), "point_side": side}
        close = labels.reach[points[row], parcel] <= BOUNDARY_MARGIN * example.scene.window.side
        return Case(kind, (parcel,), (), int(points[row]), answers[kind], ambiguous=close)

    offered = tuple(parcels[len(roles) : len(roles) + candidates])
    measured = (
        labels.gap[roles[0]] if family == "proximity" else labels.area if family == "area" else labels.reach[point]
    )
    ranked = sorted(offered, key=lambda parcel: measured[parcel], reverse=kind in HIGHEST_WINS)
    low, high = sorted(measured[ranked[:2]])
    # Two parcels that both touch the anchor are equally near, whatever hairline gap one of them has.
    close = high <= CANDIDATE_MARGIN * low or (family == "proximity" and high <= predicates.TOLERANCE)
    return Case(kind, roles, offered, point, ranked[0], ambiguous=close)


def picture_case(looks: np.ndarray, look: int) -> Case:
    kind = next(kind for kind, of_kind in LOOKS_OF.items() if look in of_kind)
    return Case(kind, (), (), 0, picture_answer(looks[:, look]), look=look, ambiguous=np.isnan(looks[:, look]).any())


def picture_answer(shows: np.ndarray) -> str | int:
    matching = np.flatnonzero(shows == 1).tolist()
    return matching[0] if len(matching) == 1 else "several" if matching else "none"


def _draw_picture_case(looks: np.ndarray, kind: str, rng: Generator) -> Case:
    shown = [look for look in LOOKS_OF[kind] if (looks[:, look] == 1).any()]
    return picture_case(looks, int(rng.choice(shown if shown and rng.random() < 0.5 else LOOKS_OF[kind])))


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"
