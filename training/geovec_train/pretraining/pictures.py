"""Objectives of the picture reader: where each marker is, its colour, and each parcel's fill."""

from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional as F

from geovec.geometry.scene import IMAGE_SIZE
from geovec.model.backbone.adapters import pixels_of
from geovec.model.encoder.marker_detector import CELL, CELLS, FILLS, PictureReader, pool_fills
from geovec.model.inputs import fine_footprints
from geovec_train.data.drawings import Drawing, draw_picture
from geovec_train.data.example import Example
from geovec_train.data.symbols import draw_labels
from geovec_train.loop import Losses

# Markers, and labels that are no markers, fill a shaken grid, so that one picture teaches as much as dozens.
GRID = np.argwhere(np.ones((11, 11)))
MARKERS, LABELS = 60, 35
# QGIS draws labels last, so some lie over a marker, up to this many pixels off.
COVERED, LABEL_OFFSET = 10, 12
# A real map has far fewer markers, so a false one counts for more.
FALSE_MARKER_WEIGHT = 3


def picture_losses(reader: PictureReader, example: Example, rng: Generator, device: torch.device) -> Losses:
    scene = replace(example.scene, selected=len(example.scene.parcels))
    drawing = _crowded_picture(replace(example, scene=scene), rng)
    centre, marker, fill = reader.read_cells(reader(pixels_of(drawing.image).to(device)))

    # A marker's centre is shared among the four cells around it, by nearness.
    offsets = centre.new_tensor(drawing.markers / CELL - 0.5)[..., None] - torch.arange(CELLS, device=device)
    across, down = (1 - offsets.abs()).relu().unbind(1)
    shares = (down[:, :, None] * across[:, None]).flatten(1)  # [markers, cells]
    colours = torch.tensor(drawing.marker_colours, device=device)
    target = shares.sum(0)
    weights = torch.where(F.max_pool2d(target.view(1, CELLS, CELLS), 3, 1, 1).flatten() > 0, 1, FALSE_MARKER_WEIGHT)
    losses = {
        "centre": F.binary_cross_entropy_with_logits(centre, target, weights, reduction="sum") / MARKERS,
        "marker": F.cross_entropy(shares @ marker, colours),
    }
    fills = fill.new_tensor(drawing.looks[:, FILLS:])
    if (visible := ~fills.isnan().any(1)).any():
        losses["fill"] = F.cross_entropy(pool_fills(fill, fine_footprints(scene).to(device))[visible], fills[visible])
    return losses


def marker_colour_losses(reader: PictureReader, example: Example, rng: Generator, device: torch.device) -> Losses:
    """At cells as far from each marker's centre as its peak may be."""
    drawing = _crowded_picture(example, rng)
    places = drawing.markers + rng.normal(0, CELL / 4, (3, *drawing.markers.shape))
    cells = torch.tensor((places // CELL @ [1, CELLS]).astype(int), device=device).flatten()
    logits = reader.read_marker_colours(reader(pixels_of(drawing.image).to(device)), cells)
    return {"marker": F.cross_entropy(logits, torch.tensor(drawing.marker_colours, device=device).repeat(len(places)))}


def _crowded_picture(example: Example, rng: Generator) -> Drawing:
    slots = (rng.permutation(GRID) + rng.uniform(0.2, 0.8, GRID.shape)) * IMAGE_SIZE / len(GRID) ** 0.5
    drawing = draw_picture(example, rng, slots[:MARKERS])
    over_markers = slots[:COVERED] + rng.uniform(-LABEL_OFFSET, LABEL_OFFSET, (COVERED, 2))
    for some in np.array_split(rng.permutation([*slots[-LABELS:], *over_markers]), 5):
        draw_labels(drawing.image, some, rng)
    return drawing
