"""A picture of a map and its place on the ground, for those who have no QGIS to render a scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field
from pyproj import CRS, Transformer

from geovec.errors import GeoVecError
from geovec.geometry.crs import parse_crs
from geovec.geometry.frame import Floats
from geovec.geometry.scene import IMAGE_SIZE, Scene

MAX_PIXELS = 50_000_000
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
WHITE = (255, 255, 255)
# Warping samples single pixels, so it is done this much larger and then averaged, lest a small marker fall between.
OVERSAMPLING = 2


class View(BaseModel):
    """The four corners of what the user sees, in the parcel layer's CRS.

    A canvas can be rendered beyond its corners. An image file cannot, and is `clipped`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    corners: list[tuple[float, float]] = Field(min_length=4, max_length=4)
    clipped: bool = False


@dataclass(frozen=True)
class MapImage:
    """`to_map` (3, 2) takes (column, row, 1) to x and y in `crs`, or in the parcel layer's CRS if that is None."""

    image: Image.Image
    to_map: Floats
    crs: CRS | None = None

    @classmethod
    def open(
        cls, path: str | Path, extent: tuple[float, float, float, float] | None = None, crs: str | None = None
    ) -> Self:
        """Placed by `extent` (west, south, east, north), or else by the world file beside it."""
        image = _read_image(Path(path))
        to_map = _world_file(Path(path)) if extent is None else _spanning(extent, image)
        if not (np.isfinite(to_map).all() and np.linalg.det(to_map[:2])):
            raise GeoVecError(f"The place given for {Path(path).name} has no area; check its world file or --extent.")
        return cls(image, to_map, parse_crs(crs) if crs else None)

    def view(self, parcel_crs: CRS) -> View:
        width, height = self.image.size
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ self.to_map
        x, y = Transformer.from_crs(self.crs or parcel_crs, parcel_crs, always_xy=True).transform(*corners.T)
        if not np.isfinite([x, y]).all():
            raise GeoVecError("The picture's place cannot be in its CRS; give the right one with --picture-crs.")
        return View(corners=list(zip(x, y, strict=True)), clipped=True)

    def render(self, scene: Scene, parcel_crs: CRS) -> Image.Image:
        """The picture turned and scaled into the scene's window, and white where it does not reach."""
        size, window = IMAGE_SIZE * OVERSAMPLING, scene.window
        # Over a view of parcels, one projection differs from another by an affine map, which three corners fix.
        across = np.array([[0, 0], [1, 0], [0, 1]])
        metres = across * [window.side, -window.side] + [window.west, window.south + window.side]
        placed = scene.frame.unproject_coordinates(metres, self.crs or parcel_crs)
        pixels = (placed - self.to_map[2]) @ np.linalg.inv(self.to_map[:2])
        shrink = max(1, int(np.hypot(*(pixels[1] - pixels[0])) / size))
        origin, right, down = pixels / shrink
        affine = np.column_stack([(right - origin) / size, (down - origin) / size, origin]).ravel().tolist()
        warped = self.image.reduce(shrink).transform(
            (size, size), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR, fillcolor=WHITE
        )
        return warped.reduce(OVERSAMPLING)


def _read_image(path: Path) -> Image.Image:
    too_large = f"{path.name} has over {MAX_PIXELS:,} pixels; export a smaller picture."
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:  # Known from the header, before a pixel is decoded.
                raise GeoVecError(too_large)
            return Image.alpha_composite(Image.new("RGBA", image.size, WHITE), image.convert("RGBA")).convert("RGB")
    except Image.DecompressionBombError as error:
        raise GeoVecError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise GeoVecError(f"GeoVec cannot read the picture {path}; give a whole PNG, JPEG or TIFF file.") from error


def _spanning(extent: tuple[float, float, float, float], image: Image.Image) -> Floats:
    west, south, east, north = extent
    if not (west < east and south < north):
        raise GeoVecError("The extent is not in the order WEST,SOUTH,EAST,NORTH; give it so.")
    return np.array([[(east - west) / image.width, 0], [0, (south - north) / image.height], [west, north]])


def _world_file(image: Path) -> Floats:
    suffix = image.suffix.lower()
    endings = (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")
    beside = (image.with_name(image.stem + cased) for ending in endings for cased in (ending, ending.upper()))
    path = next((path for path in beside if path.is_file()), None)
    if path is None:
        raise GeoVecError(
            f"{image.name} has no world file ({image.stem}{endings[0]}); export the map with its georeference "
            "information, or give --extent."
        )
    try:
        with path.open(encoding="utf-8-sig") as file:
            to_map = np.array(file.read(1000).split(), dtype=float).reshape(3, 2)
    except (OSError, ValueError) as error:
        raise GeoVecError(f"GeoVec cannot read {path.name}; a world file has six numbers, one a line.") from error
    to_map[2] -= to_map[:2].sum(axis=0) / 2  # It places the first pixel's centre, and not its corner.
    return to_map
