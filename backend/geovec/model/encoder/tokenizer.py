"""Polygons as reference-point and path elements (paper A.1: Eq. 7, Table 4 and Fig. 6)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace

import h3
import numpy as np
import torch
from shapely.geometry.base import BaseGeometry
from torch import Tensor

from geovec.geometry.frame import WGS84, LocalFrame
from geovec.geometry.scene import Scene, Window
from geovec.model.config import EncoderConfig
from geovec.model.encoder.simplify import Ring, simplify_scene

POINT_FEATURES = 11
PAPER_FEATURES = 18
WINDOW_FEATURES = 4
ARC_CHANNEL = 4
KILOMETRE = 1000.0


@dataclass(frozen=True)
class GeometryTokens:
    """Row r holds reference point r and the path that leaves it. Positions are in window units."""

    features: Tensor  # [rows, 2, 18 + 4]: the paper's features, then the element's place and extent in the window
    start: Tensor  # [rows, 2]
    following: Tensor  # [rows], the row of the ring's next reference point
    part: Tensor  # [rows]
    ring: Tensor  # [rows]
    owner: Tensor  # [rows], the parcel
    placement: Tensor  # [parcels, 4], H3 cell displacement and offset in the cell
    centre: Tensor  # [parcels, 2]
    interior: Tensor  # [parcels, 2], a point that lies in the parcel even where its centroid does not
    side: Tensor  # [parcels], the window's side in metres

    @property
    def parcels(self) -> int:
        return len(self.centre)

    @property
    def end(self) -> Tensor:
        return self.start[self.following]

    @property
    def element_owner(self) -> Tensor:
        return self.owner.repeat_interleave(2)

    def to(self, device: torch.device) -> "GeometryTokens":
        return GeometryTokens(*(getattr(self, field.name).to(device) for field in fields(self)))

    def take(self, first: int, stop: int) -> "GeometryTokens":
        """The parcels from `first` up to `stop`."""
        rows = (self.owner >= first) & (self.owner < stop)
        parcels = slice(first, stop)
        return GeometryTokens(
            self.features[rows],
            self.start[rows],
            self.following[rows] - (self.owner < first).sum(),
            self.part[rows],
            self.ring[rows],
            self.owner[rows] - first,
            self.placement[parcels],
            self.centre[parcels],
            self.interior[parcels],
            self.side[parcels],
        )

    @staticmethod
    def join(pieces: Sequence["GeometryTokens"]) -> "GeometryTokens":
        shifted, rows, parcels = [], 0, 0
        for piece in pieces:
            shifted.append(replace(piece, following=piece.following + rows, owner=piece.owner + parcels))
            rows, parcels = rows + len(piece.owner), parcels + piece.parcels
        return GeometryTokens(*(torch.cat([getattr(p, field.name) for p in shifted]) for field in fields(pieces[0])))


def tokenize(scene: Scene, config: EncoderConfig) -> GeometryTokens:
    outlines = simplify_scene(scene, config)
    parcels, window = scene.parcels[: len(outlines)], scene.window
    centroids = np.array([parcel.centroid.coords[0] for parcel in parcels])
    cell_steps, cell_centres = _h3_cells(scene.frame, centroids, config.h3_resolution)

    rings = [(owner, ring) for owner, outline in enumerate(outlines) for ring in outline]
    sizes = [len(ring.kept) for _, ring in rings]
    rows = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    features = [_ring_features(ring, parcels[owner], cell_centres[owner], window) for owner, ring in rings]

    def real(values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)

    return GeometryTokens(
        features=real(np.concatenate(features)),
        start=real(window.normalise(np.concatenate([ring.vertices[ring.kept] for _, ring in rings]))),
        following=torch.tensor(np.concatenate([np.roll(ring_rows, -1) for ring_rows in rows])),
        part=torch.tensor(np.repeat([ring.part for _, ring in rings], sizes)),
        ring=torch.tensor(np.repeat([ring.number for _, ring in rings], sizes)),
        owner=torch.tensor(np.repeat([owner for owner, _ in rings], sizes)),
        placement=real(np.column_stack([cell_steps, (centroids - cell_centres) / KILOMETRE])),
        centre=real(window.normalise(centroids)),
        interior=real(window.normalise(np.array([parcel.point_on_surface().coords[0] for parcel in parcels]))),
        side=real(np.full(len(parcels), window.side)),
    )


def _ring_features(ring: Ring, parcel: BaseGeometry, cell_centre: np.ndarray, window: Window) -> np.ndarray:
    travelled = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(ring.vertices, axis=0).T))])
    points = ring.vertices[ring.kept]
    step = np.roll(points, -1, axis=0) - points
    following = np.roll(ring.kept, -1)
    arc = (travelled[following] - travelled[ring.kept]) % travelled[-1]
    chord = np.hypot(*step.T)
    removed = (following - ring.kept) % (len(ring.vertices) - 1) - 1
    bearing_out = np.arctan2(step[:, 0], step[:, 1])
    bearing_in = np.roll(bearing_out, 1)
    low, high = np.reshape(parcel.bounds, (2, 2))

    features = np.zeros((len(points), 2, PAPER_FEATURES + WINDOW_FEATURES))
    features[:, 0, :POINT_FEATURES] = np.column_stack(
        [
            (points - low) / (high - low),
            (points - cell_centre) / KILOMETRE,
            travelled[ring.kept] / travelled[-1],
            *(
                wave(angle)
                for angle in (bearing_in, bearing_out, bearing_out - bearing_in)
                for wave in (np.sin, np.cos)
            ),
        ]
    )
    features[:, 1, POINT_FEATURES:PAPER_FEATURES] = np.column_stack(
        [
            step / KILOMETRE,
            np.log1p(arc),
            np.log1p(chord),
            arc / np.maximum(chord, 1e-9),
            np.arctan2(step[:, 1], step[:, 0]),
            removed,
        ]
    )
    features[:, 0, PAPER_FEATURES : PAPER_FEATURES + 2] = window.normalise(points)
    features[:, 1, PAPER_FEATURES:] = np.column_stack([window.normalise(points + step / 2), step / window.side])
    return features


def _h3_cells(frame: LocalFrame, centroids: np.ndarray, resolution: int) -> tuple[np.ndarray, np.ndarray]:
    """Each parcel's cell: its (I, J) steps from the first parcel's, and its centre in the frame."""
    cells = [h3.latlng_to_cell(lat, lon, resolution) for lon, lat in frame.unproject_coordinates(centroids)]
    centres = frame.project_coordinates(np.array([h3.cell_to_latlng(cell)[::-1] for cell in cells]), WGS84)
    steps = np.zeros((len(cells), 2))
    for index, cell in enumerate(cells):
        # H3 has no common grid across its pentagons; there the coordinates alone place the parcel.
        with suppress(h3.H3BaseException):
            steps[index] = np.subtract(h3.cell_to_local_ij(cells[0], cell), h3.cell_to_local_ij(cells[0], cells[0]))
    return steps, centres
