"""The scene's picture, drawn without QGIS. It shows no letters and no selection."""

from collections.abc import Sequence
from dataclasses import dataclass

import shapely
from PIL import Image, ImageDraw
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from geovec.geometry.scene import IMAGE_SIZE, Window

Colour = tuple[int, int, int]

# Pillow does not anti-alias, so the picture is drawn larger and reduced.
OVERSAMPLING = 2


@dataclass(frozen=True)
class Style:
    """Polygons take the `fills` in turn. The outline's width is in pixels."""

    background: Colour = (255, 255, 255)
    fills: tuple[Colour, ...] = ((236, 229, 212),)
    outline: Colour = (80, 80, 80)
    outline_width: float = 1.0


PLAIN = Style()


def render_scene(window: Window, polygons: Sequence[BaseGeometry], style: Style = PLAIN) -> Image.Image:
    image = Image.new("RGB", (IMAGE_SIZE * OVERSAMPLING,) * 2, style.background)
    draw = ImageDraw.Draw(image)
    transform = [OVERSAMPLING * term for term in window.world_to_image]
    parts = [
        (part, style.fills[index % len(style.fills)])
        for index, polygon in enumerate(polygons)
        for part in shapely.get_parts(affine_transform(polygon, transform))
        if part.area > 0
    ]
    # Largest first, so that neither a container nor its hole paints over what lies in it.
    for part, fill in sorted(parts, key=lambda item: -shapely.Polygon(item[0].exterior).area):
        for index, ring in enumerate(shapely.get_rings(part)):
            outline = list(ring.coords)
            draw.polygon(outline, fill=style.background if index else fill)
            draw.line(outline, fill=style.outline, width=round(style.outline_width * OVERSAMPLING))
    return image.reduce(OVERSAMPLING)
