"""One datum shift a layer. Each place lies across the edge of the area of one of PROJ's shifts."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely
from pyproj import CRS, Geod, Transformer
from pyproj.transformer import TransformerGroup

from geovec.errors import GeoVecError
from geovec.geometry.datum import Transformation
from geovec.geometry.frame import LocalFrame
from geovec.geometry.layer import Layer, Whole
from geovec.query.evaluation.workspace import Workspace

EDGES = {"EPSG:26719": (-70.7, 43.41), "EPSG:23030": (-5.03, 41.5), "EPSG:21897": (-74.0, 5.0)}
TO_RADIANS = "+proj=pipeline +step +inv +proj=utm +zone=19 +ellps=clrk66"
TO_DEGREES = "+step +proj=unitconvert +xy_in=rad +xy_out=deg"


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


def chosen(step, target=4326):
    transformation = Transformation(f"{TO_RADIANS} {step} {TO_DEGREES}", CRS(target))
    return Layer("parcels", lots("EPSG:26719", 3), "EPSG:26719", transformation=transformation)


@pytest.mark.parametrize("target", [4326, 4269])
def test_the_projects_own_transformation_is_followed(target):
    layer = chosen("+step +proj=geogoffset +dlat=36 +dlon=-18", target)
    unshifted = Transformer.from_crs(26719, 4267, always_xy=True).transform(*layer.stored[0].bounds[:2])
    assert layer.places[0] == pytest.approx(np.add(unshifted, [-0.005, 0.01]), abs=1e-9)


@pytest.mark.filterwarnings("ignore:Best transformation")
def test_a_transformation_that_the_project_holds_the_other_way_round_is_reversed():
    backward = TransformerGroup(4326, 26719, always_xy=True).transformers[1]
    own = Transformation(backward.to_proj4(), CRS(4326), reverse=True)
    layer = Layer("parcels", lots("EPSG:26719", 3), "EPSG:26719", transformation=own)
    assert backward.transform(*layer.places[0]) == pytest.approx(layer.stored[0].bounds[:2], abs=0.01)


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("+step +proj=hgridshift +grids=absent.gsb", "missing_grid"),
        ("+step +proj=hgridshift +grids=../own.gsb", "bad_transformation"),
        ("+step +proj=tinshift +file=own.json", "bad_transformation"),
        ("+step +proj=unheard_of", "bad_transformation"),
        ("+step +proj=axisswap +order=2,1", "bad_transformation"),
    ],
)
def test_a_transformation_that_cannot_be_followed_is_refused(step, code):
    with pytest.raises(GeoVecError, match="Project Properties") as raised:
        chosen(step)
    assert raised.value.code == code


def test_a_grid_is_found_in_the_named_folders_and_shifts_nothing_beyond_its_edge(tmp_path):
    place = rasterio.Affine(1, 0, -72, 0, -1, 45)
    with rasterio.open(tmp_path / "own.tif", "w", "GTiff", 3, 3, 2, "EPSG:4267", place, "float32") as grid:
        grid.write(np.stack([np.full((3, 3), 36), np.zeros((3, 3))]))  # Seconds north, and east.
    script = """import shapely, numpy, pyproj
from geovec.geometry.datum import Transformation
from geovec.geometry.layer import Layer
steps = "+step +proj=unitconvert +xy_in=deg +xy_out=rad +step +proj=hgridshift +grids=own.tif"
own = Transformation(f"+proj=pipeline {steps} +step +proj=unitconvert +xy_in=rad +xy_out=deg", pyproj.CRS(4326))
print(*Layer("wells", shapely.points([-70.5, -70.5, -80], 43), "EPSG:4267", transformation=own).places[1:, 1])"""
    environment = os.environ | {"GEOVEC_GRIDS": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert list(map(float, printed.split())) == pytest.approx([43.01, 43])
