"""Shades of each named colour. The gaps between the names' ranges hold shades that people name differently."""

import colorsys

from numpy.random import Generator

from geovec.geometry.render import Colour

Range = tuple[float, float]

# Hue in degrees, saturation and value.
SHADES: dict[str, list[tuple[Range, Range, Range]]] = {
    "red": [((-8, 8), (0.62, 1), (0.62, 1))],
    "orange": [((20, 37), (0.55, 1), (0.86, 1))],
    "yellow": [((48, 63), (0.35, 1), (0.83, 1))],
    "green": [((78, 150), (0.2, 1), (0.35, 1))],
    "turquoise": [((168, 184), (0.35, 1), (0.5, 1))],
    "blue": [((197, 242), (0.2, 1), (0.45, 1))],
    "purple": [((260, 300), (0.25, 1), (0.4, 0.92))],
    "pink": [((320, 353), (0.17, 0.55), (0.88, 1)), ((310, 335), (0.55, 1), (0.88, 1))],
    "brown": [((14, 35), (0.42, 0.92), (0.3, 0.67))],
    "beige": [((30, 50), (0.09, 0.28), (0.8, 0.98))],
    "grey": [((0, 360), (0, 0.05), (0.38, 0.87))],
    "black": [((0, 360), (0, 0.3), (0, 0.15))],
    "white": [((0, 360), (0, 0.02), (0.97, 1))],
}


def draw_shade(name: str, rng: Generator) -> Colour:
    hue, saturation, value = (rng.uniform(*ends) for ends in SHADES[name][rng.integers(len(SHADES[name]))])
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value))
    return red, green, blue
