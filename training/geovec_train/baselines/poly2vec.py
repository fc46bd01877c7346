"""Poly2Vec (Siampou et al., 2025): the magnitude and phase of a polygon's 2D Fourier transform."""

from collections.abc import Sequence

import numpy as np
import shapely
import torch
from shapely.geometry.base import BaseGeometry
from torch import Tensor

# A geometric series of frequencies. The transform of a real shape is symmetric, so half of the plane is enough.
_STEPS = np.geomspace(0.1, 1.0, 10)
FREQUENCIES = np.array([(u, v) for u in (*-_STEPS[::-1], 0, *_STEPS) for v in _STEPS])
FEATURES = 2 * len(FREQUENCIES)


def poly2vec(polygons: Sequence[BaseGeometry]) -> Tensor:
    spectra = np.array([fourier_transform(polygon) for polygon in polygons])
    return torch.tensor(np.hstack([np.abs(spectra), np.angle(spectra)]), dtype=torch.float32)


def fourier_transform(polygon: BaseGeometry) -> np.ndarray:
    """The authors sum over triangles. By the divergence theorem, a sum over the edges is the same integral."""
    rings = map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(shapely.orient_polygons(polygon))))
    start, end = np.concatenate([[ring[:-1], ring[1:]] for ring in rings], axis=1)
    step = end - start
    outward = np.column_stack([step[:, 1], -step[:, 0]])  # the normal, as long as the edge
    waves = np.exp(-1j * np.pi * (start + end) @ FREQUENCIES.T) * np.sinc(step @ FREQUENCIES.T)
    return 1j * (outward @ FREQUENCIES.T * waves).sum(0) / (2 * np.pi * np.square(FREQUENCIES).sum(1))
