"""One datum shift a layer. Each place lies across the edge of the area of one of PROJ's shifts."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Geod, Transformer

from geovec.geometry.frame import LocalFrame
from geovec.geometry.layer import Layer, Whole
from geovec.query.evaluation.workspace import Workspace

EDGES = {"EPSG:26719": (-70.7, 43.41), "EPSG:23030": (-5.03, 41.5), "EPSG:21897": (-74.0, 5.0)}


def lots(crs, count=200):
    """A column of lots, 20 by 30 m, that runs 3 km north and south of the edge."""
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(*EDGES[crs])
    south = y + 30 * (np.arange(count) - count // 2 + 0.5)
    return shapely.box(x, south, x + 20, south + 30)


def on_the_ground(layer, frame=None):
    return layer.shapes(np.arange(len(layer)), frame or LocalFrame(*layer.places[0]))


def metres_between(one, other):
    return Geod(ellps="WGS84").inv(*one, *other)[2]


@pytest.mark.parametrize("crs", EDGES)
def test_no_lot_is_torn_by_a_change_of_shift(crs):
    shapes = lots(crs)
    by_vertex = Transformer.from_crs(crs, 4326, always_xy=True).transform
    torn = shapely.area(shapely.transform(shapes, by_vertex, interleaved=False))
    assert np.ptp(torn) > 0.01 * torn.mean()
    layer = Layer("parcels", shapes, crs)
    assert shapely.area(on_the_ground(layer)) == pytest.approx(600, rel=1e-3)
    assert metres_between(layer.places[0], by_vertex(*shapes[0].bounds[:2])) < 25


@pytest.mark.parametrize("zone_crs", ["EPSG:26719", "EPSG:4267"])
def test_layers_on_one_datum_stay_aligned_whatever_their_extents(zone_crs):
    shapes = lots("EPSG:26719")
    parcels = Layer("parcels", shapes, "EPSG:26719")
    reproject = Transformer.from_crs("EPSG:26719", zone_crs, always_xy=True).transform
    zones = Layer("zones", shapely.transform(shapes[-1:], reproject, interleaved=False), zone_crs)
    frame = LocalFrame(*parcels.places[0])
    lot = on_the_ground(parcels, frame)[-1]
    assert lot.hausdorff_distance(on_the_ground(zones, frame)[0]) > 1
    aligned = Workspace([parcels, zones], "parcels").layer("zones")
    assert lot.hausdorff_distance(on_the_ground(aligned, frame)[0]) < 1e-6


def test_a_part_of_a_layer_gets_the_shift_of_the_whole_and_a_stray_moves_nothing_far():
    shapes = lots("EPSG:26719")
    layer = Layer("parcels", shapes, "EPSG:26719")
    part = Layer("parcels", shapes[-3:], "EPSG:26719", whole=Whole(200, tuple(shapely.total_bounds(shapes))))
    assert part.places.tolist() == layer.places[-3:].tolist()
    strayed = Layer("parcels", np.append(shapes, shapely.box(0, 0, 1, 1)), "EPSG:26719")
    assert metres_between(strayed.places[0], layer.places[0]) < 25
    assert pickle.loads(pickle.dumps(layer.crs)).pipeline == layer.crs.pipeline


def test_a_grid_is_found_in_the_named_folders_and_shifts_nothing_beyond_its_edge(tmp_path):
    """The file stands in for the grid that PROJ knows for Germany's old datum."""
    place = rasterio.Affine(4, 0, 3, 0, -4, 58)
    with rasterio.open(tmp_path / "de_adv_BETA2007.tif", "w", "GTiff", 4, 4, 2, "EPSG:4314", place, "float32") as grid:
        grid.write(np.stack([np.full((4, 4), 36), np.zeros((4, 4))]))  # Seconds north, and east.
    script = """import shapely
from geovec.geometry.layer import Layer
parcels = Layer("parcels", shapely.points([9, 12], [49, 53]), "EPSG:4314")
print(*Layer("wells", shapely.points([10, 30], 51), "EPSG:4314").aligned_with(parcels).places[:, 1])"""
    environment = os.environ | {"GEOVEC_GRIDS": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert list(map(float, printed.split())) == pytest.approx([51.01, 51])
