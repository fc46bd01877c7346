"""A picture of a map and its place on the ground, for those who have no QGIS to render a scene."""

import codecs
import glob
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field
from pyproj import CRS

from geovec.errors import GeoVecError
from geovec.geometry.crs import parse_crs
from geovec.geometry.datum import PinnedCRS, convert
from geovec.geometry.frame import Floats
from geovec.geometry.scene import IMAGE_SIZE, Scene

MAX_PIXELS = 50_000_000
# Pillow's name for each format, and GDAL's.
DRIVERS = {"PNG": "PNG", "JPEG": "JPEG", "TIFF": "GTiff", "BMP": "BMP", "WEBP": "WEBP"}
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
        """Placed by `extent` (west, south, east, north), or else by its own georeference. `crs` goes before its own."""
        image, driver = _read_image(Path(path))
        to_map, own_crs = _georeference(Path(path), driver) if extent is None else (_spanning(extent, image), None)
        crs = crs or own_crs
        if not (np.isfinite(to_map).all() and np.linalg.det(to_map[:2])):
            raise GeoVecError(f"The place given for {Path(path).name} has no area; check its world file or --extent.")
        return cls(image, to_map, parse_crs(crs) if crs else None)

    def view(self, parcel_crs: PinnedCRS) -> View:
        width, height = self.image.size
        corners = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ self.to_map
        x, y = convert(corners, parcel_crs.pin(self.crs or parcel_crs), parcel_crs).T
        if not np.isfinite([x, y]).all():
            raise GeoVecError("The picture's place cannot be in its CRS; give the right one with --picture-crs.")
        return View(corners=list(zip(x, y, strict=True)), clipped=True)

    def render(self, scene: Scene, parcel_crs: PinnedCRS) -> Image.Image:
        """The picture turned and scaled into the scene's window, and white where it does not reach."""
        size, window = IMAGE_SIZE * OVERSAMPLING, scene.window
        # Over a view of parcels, one projection differs from another by an affine map, which three corners fix.
        across = np.array([[0, 0], [1, 0], [0, 1]])
        metres = across * [window.side, -window.side] + [window.west, window.south + window.side]
        placed = scene.frame.unproject_coordinates(metres, parcel_crs.pin(self.crs or parcel_crs))
        pixels = (placed - self.to_map[2]) @ np.linalg.inv(self.to_map[:2])
        shrink = max(1, int(np.hypot(*(pixels[1] - pixels[0])) / size))
        origin, right, down = pixels / shrink
        affine = np.column_stack([(right - origin) / size, (down - origin) / size, origin]).ravel().tolist()
        warped = self.image.reduce(shrink).transform(
            (size, size), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR, fillcolor=WHITE
        )
        return warped.reduce(OVERSAMPLING)


def _read_image(path: Path) -> tuple[Image.Image, str]:
    too_large = f"{path.name} has over {MAX_PIXELS:,} pixels; export a smaller picture."
    try:
        with Image.open(path, formats=list(DRIVERS)) as image:
            if image.width * image.height > MAX_PIXELS:  # Known from the header, before a pixel is decoded.
                raise GeoVecError(too_large)
            on_white = Image.alpha_composite(Image.new("RGBA", image.size, WHITE), image.convert("RGBA"))
            return on_white.convert("RGB"), DRIVERS.get(image.format or "", "JPEG")  # A camera's JPEG may be an MPO.
    except Image.DecompressionBombError as error:
        raise GeoVecError(too_large) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise GeoVecError(f"GeoVec cannot read the picture {path}; give a whole PNG, JPEG or TIFF file.") from error


def _spanning(extent: tuple[float, float, float, float], image: Image.Image) -> Floats:
    west, south, east, north = extent
    if not (west < east and south < north):
        raise GeoVecError("The extent is not in the order WEST,SOUTH,EAST,NORTH; give it so.")
    return np.array([[(east - west) / image.width, 0], [0, (south - north) / image.height], [west, north]])


def _georeference(path: Path, driver: str) -> tuple[Floats, str | None]:
    """Read the place and CRS from a GeoTIFF's tags, or from the world file or .aux.xml beside a picture."""
    import rasterio  # It brings a GDAL of its own, which a question with no picture should not wait for.
    from rasterio.errors import RasterioError

    _refuse_marked_world_file(path)
    with warnings.catch_warnings(action="ignore"), suppress(RasterioError), rasterio.open(path, driver=driver) as file:
        if not file.transform.is_identity:
            is_on_earth = file.crs and (file.crs.is_projected or file.crs.is_geographic)
            return np.reshape(file.transform[:6], (2, 3)).T, file.crs.to_wkt() if is_on_earth else None
    world_file = path.with_suffix(f"{path.suffix[:2]}{path.suffix[-1:]}w".lower() if path.suffix else ".wld").name
    raise GeoVecError(
        f"{path.name} has no GeoTIFF tags and no world file ({world_file}) of six numbers, one a line; "
        "export the map with its georeference information, or give --extent."
    )


def _refuse_marked_world_file(image: Path) -> None:
    """GDAL takes the first number after a byte-order mark for 0, which would misplace a rotated picture."""
    for path in image.parent.glob(f"{glob.escape(image.stem)}.*"):
        if path.suffix.lower().endswith(("w", ".wld")) and path.is_file():
            with suppress(OSError), path.open("rb") as file:
                if file.read(3) == codecs.BOM_UTF8:
                    raise GeoVecError(f"{path.name} begins with a byte-order mark; save it as ANSI or plain UTF-8.")
