"""A scene's picture in a random style, and the truth about what it shows (paper Fig. 4)."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from PIL import Image
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from geovec.geometry import predicates
from geovec.geometry.render import Style, render_scene
from geovec.geometry.scene import IMAGE_SIZE, Scene
from geovec.model.encoder.marker_detector import ANY_MARKER, COLOURED_MARKERS, COLOURS, FILLS, LOOKS
from geovec_train.data.colours import draw_shade
from geovec_train.data.example import Example
from geovec_train.data.symbols import draw_clutter, draw_marker
from geovec_train.data.tasks import BOUNDARY_MARGIN

BACKGROUNDS = {"white": 0.65, "beige": 0.15, "grey": 0.1, "black": 0.1}
MARKER_COUNTS = (0.05, 0.45, 0.3, 0.2)  # how often there are 0, 1, 2 and 3
MARKER_SPACING = 24  # px
# A parcel's colour cannot be told when it is narrower than this, in px, since its outline covers it.
NARROWEST = 6


@dataclass(frozen=True)
class Drawing:
    """Colours are indices of COLOURS."""

    image: Image.Image
    markers: np.ndarray  # [markers, 2], in pixels
    marker_colours: np.ndarray
    looks: np.ndarray  # [selected, LOOKS]: 1, 0, or NaN where the picture leaves it open


def draw_picture(example: Example, rng: Generator, markers: np.ndarray | None = None) -> Drawing:
    """Without `markers`, a few are put at random, mostly in selected parcels."""
    scene = example.scene
    polygons = [*scene.parcels, *example.backdrop]
    style, fills = _draw_style(len(polygons), scene.selected, rng)
    image = render_scene(scene.window, polygons, style)
    if rng.random() < 0.2:
        size = int(rng.choice([8, 32, 128]))
        basemap = Image.fromarray(rng.integers(60, 256, (size, size, 1), np.uint8).repeat(3, 2)).resize(image.size)
        image = Image.blend(image, basemap, rng.uniform(0.03, 0.15))
    parcels = [affine_transform(parcel, scene.window.world_to_image) for parcel in scene.parcels]
    draw_clutter(image, parcels, rng)

    markers = _place_markers(parcels[: scene.selected], rng) if markers is None else markers
    colours = rng.integers(len(COLOURS), size=len(markers))
    for place, colour in zip(markers, colours, strict=True):
        draw_marker(image, place, draw_shade(COLOURS[colour], rng), rng)
    return Drawing(image, markers, colours, true_looks(scene, polygons, fills, markers, colours))


def true_looks(
    scene: Scene, polygons: list[BaseGeometry], fills: np.ndarray, markers: np.ndarray, colours: np.ndarray
) -> np.ndarray:
    """`polygons` are all that are drawn, the scene's first, each with its one of `fills`."""
    window, looks = scene.window, np.zeros((scene.selected, LOOKS))
    pixel, inner = window.side / IMAGE_SIZE, shapely.point_on_surface(polygons)
    places = shapely.points(markers * (pixel, -pixel) + (window.west, window.south + window.side))
    for index, (row, parcel) in enumerate(zip(looks, scene.parcels, strict=False)):
        unclear = predicates.gap(places, parcel.boundary) <= BOUNDARY_MARGIN * window.side
        for chosen, value in ((shapely.covers(parcel, places), 1), (unclear, np.nan)):
            if chosen.any():
                row[[ANY_MARKER, *COLOURED_MARKERS + colours[chosen]]] = value
        shown = shapely.clip_by_rect(parcel, *window.bounds)
        painted_over = (shapely.contains(parcel, inner) & (shapely.area(polygons) <= parcel.area)).sum() > 1
        hidden = painted_over or shown.area <= NARROWEST * pixel * shown.length / 2
        row[FILLS:] = np.nan if hidden else np.arange(len(COLOURS)) == fills[index]
    return looks


def _draw_style(polygons: int, selected: int, rng: Generator) -> tuple[Style, np.ndarray]:
    """One fill with a few parcels picked out, a palette of categories, or outlines alone."""
    background = COLOURS.index(rng.choice(list(BACKGROUNDS), p=list(BACKGROUNDS.values())))
    shades = [draw_shade(name, rng) for name in COLOURS]
    palette = rng.choice(len(COLOURS), rng.choice([1, 1, 1, 3, 6, 12]), replace=False)
    fills = rng.choice([background] if rng.random() < 0.15 else palette, polygons)
    picked = rng.permutation(selected)[: rng.integers(4)]
    fills[picked] = rng.integers(len(COLOURS), size=len(picked))
    usual = "white" if COLOURS[background] == "black" else rng.choice(["black", "black", "grey"])
    edge = draw_shade(usual if rng.random() < 0.75 else rng.choice(COLOURS), rng)
    return Style(shades[background], tuple(shades[fill] for fill in fills), edge, rng.uniform(0.5, 2.5)), fills


def _place_markers(selected: list[BaseGeometry], rng: Generator) -> np.ndarray:
    places = np.zeros((0, 2))
    for _ in range(rng.choice(len(MARKER_COUNTS), p=MARKER_COUNTS)):
        parcel = selected[rng.integers(len(selected))]
        tries = rng.uniform(parcel.bounds[:2], parcel.bounds[2:], (20, 2))
        inside = tries[shapely.contains_xy(parcel, tries)]
        place = inside[0] if len(inside) and rng.random() < 0.85 else rng.uniform(0, IMAGE_SIZE, 2)
        if (np.hypot(*(places - place).T) > MARKER_SPACING).all():
            places = np.vstack([places, place])
    return places
