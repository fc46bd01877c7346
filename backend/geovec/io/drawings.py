"""Reading a CAD drawing, where each CAD layer is a layer and a lot is a closed line."""

from functools import partial

import numpy as np
import shapely

from geovec.geometry.column import Column
from geovec.geometry.frame import Geometries, Mask
from geovec.io.archives import DataFile
from geovec.io.contents import Contents, Part
from geovec.io.gdal_layers import gdal_parts
from geovec.io.text_encodings import Encodings

# In the drawing's units. A line that is drawn back to its start often misses it by a rounding.
CLOSING_GAP = 0.01
DEFAULT_LAYERS = ("", "0")


def drawing_parts(file: DataFile, encodings: Encodings) -> list[Part]:
    """List the CAD layers of the model space. Sheet borders and title blocks are in paper space."""
    drawing = gdal_parts(file, encodings)[0].read()._replace(crs=file.projection())
    layers = drawing.columns["Layer"].texts
    in_model = drawing.columns["PaperSpace"].texts != "true"
    return [
        Part(
            file.unpacked.stem if name in DEFAULT_LAYERS else name,
            partial(_layer, drawing, in_model & (layers == name)),
        )
        for name in dict.fromkeys(layers[in_model])
    ]


def _layer(drawing: Contents, chosen: Mask) -> Contents:
    shapes = np.asarray(drawing.geometries)[chosen]
    closed = _are_closed(shapes)
    kept = np.ones(len(shapes), dtype=bool)
    if 2 * closed.sum() > (shapely.get_dimensions(shapes) == 1).sum():  # A loop among open lines is a ring road.
        hatches = np.flatnonzero(shapely.get_dimensions(shapes) == 2)
        shapes[closed] = [shapely.Polygon(line.coords) for line in shapes[closed]]
        kept[hatches] = ~_are_fills(shapes[hatches], shapes[closed])
    rows = np.flatnonzero(chosen)[kept]
    columns = {name: Column(column.texts[rows]) for name, column in drawing.columns.items() if name != "PaperSpace"}
    return Contents(np.asarray(drawing.ids)[rows], columns, shapes[kept], drawing.crs)


def _are_closed(shapes: Geometries) -> Mask:
    gaps = shapely.distance(shapely.get_point(shapes, 0), shapely.get_point(shapes, -1))
    return (shapely.get_num_points(shapes) > 3) & (gaps <= CLOSING_GAP)


def _are_fills(hatches: Geometries, outlines: Geometries) -> Mask:
    """A hatch inside a closed line only shades it, and is no second lot."""
    filled = shapely.STRtree(outlines).query(shapely.point_on_surface(hatches), predicate="within")[0]
    return np.isin(np.arange(len(hatches)), filled)
