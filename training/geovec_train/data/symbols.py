"""What a map shows on top of its parcels: markers, and the buildings, lines and labels that are not markers."""

import numpy as np
import shapely
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from geovec.geometry.render import Colour
from geovec.geometry.scene import IMAGE_SIZE
from geovec.model.encoder.marker_detector import COLOURS
from geovec_train.data.colours import draw_shade

TILE, OVERSAMPLING = 64, 3
MARKER_RADII = (3.2, 13.0)  # px; QGIS's usual marker, of 2 mm, has 3.8
LABEL_CHARACTERS = list("0123456789012345678900-ABCDOXaeost. ")


def _spiked(points: int, inner: float) -> BaseGeometry:
    angles = np.arange(2 * points) * np.pi / points
    return shapely.Polygon(np.tile([1, inner], points)[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)]))


_DISC = shapely.Point(0, 0).buffer(1)
_CROSS = shapely.box(-1, -0.22, 1, 0.22).union(shapely.box(-0.22, -1, 0.22, 1))
# Of radius 1, with y downwards, around the place that they mark.
SHAPES = [
    *[_DISC] * 5,
    *[_spiked(5, 0.42)] * 2,
    shapely.box(-1, -1, 1, 1),
    _spiked(2, 1),
    _spiked(3, 0.5),
    *[_CROSS] * 2,
    affinity.rotate(_CROSS, 45),
    shapely.Point(0, -1.4).buffer(0.7).union(shapely.Point(0, 0)).convex_hull,
]


def draw_marker(image: Image.Image, place: np.ndarray, colour: Colour, rng: Generator) -> None:
    """`place` is in pixels."""
    shape = SHAPES[rng.integers(len(SHAPES))]
    radius = np.exp(rng.uniform(*np.log(MARKER_RADII)))
    corner = place.astype(int) - TILE // 2
    outline = OVERSAMPLING * (radius * shapely.get_coordinates(shape) + place - corner)

    beneath = np.array(image.getpixel(tuple(np.clip(place, 0, IMAGE_SIZE - 1).astype(int))))
    edge = draw_shade("black" if rng.random() < 0.8 else "white", rng) if rng.random() < 0.75 else colour
    if np.abs(beneath - [colour, edge]).max() < 70:
        edge = draw_shade("black" if beneath.mean() > 110 else "white", rng)
    tile = Image.new("RGBA", (TILE * OVERSAMPLING,) * 2)
    ImageDraw.Draw(tile).polygon(outline.flatten().tolist(), colour)
    ImageDraw.Draw(tile).line(outline.flatten().tolist(), edge, int(rng.integers(1, 3 + radius // 2)), "curve")
    tile = tile.reduce(OVERSAMPLING)
    image.paste(tile, tuple(corner.tolist()), tile)


def draw_clutter(image: Image.Image, parcels: list[BaseGeometry], rng: Generator) -> None:
    """`parcels` are in pixels."""
    draw, centres = ImageDraw.Draw(image), shapely.point_on_surface(parcels)
    if rng.random() < 0.3:
        fill, edge = draw_shade(rng.choice(["grey", "grey", "beige", "brown"]), rng), draw_shade("grey", rng)
        for parcel, centre in zip(parcels, centres, strict=True):
            building = affinity.scale(parcel, *rng.uniform(0.25, 0.6, 2), origin=centre).oriented_envelope
            if rng.random() < 0.7 and 0 < building.area < parcel.area / 2:
                draw.polygon(list(building.exterior.coords), fill, edge)
    if rng.random() < 0.35:
        colour, width = draw_shade(rng.choice(COLOURS), rng), int(rng.integers(1, 6))
        for _ in range(rng.integers(1, 6)):
            draw.line(rng.uniform(-100, IMAGE_SIZE + 100, 6).tolist(), colour, width)
    if rng.random() < 0.4:
        draw_labels(image, shapely.get_coordinates(centres[shapely.area(parcels) > 600]), rng)


def draw_labels(image: Image.Image, places: np.ndarray, rng: Generator) -> None:
    font, halo = ImageFont.load_default(int(rng.integers(9, 18))), int(rng.integers(2))
    colour = draw_shade("black" if rng.random() < 0.7 else rng.choice(COLOURS), rng)
    for place in places.tolist():
        label = "".join(rng.choice(LABEL_CHARACTERS, rng.integers(1, 7)))
        ImageDraw.Draw(image).text(place, label, colour, font, "mm", stroke_width=halo, stroke_fill="white")
