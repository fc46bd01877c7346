"""Puts the town's layers together, and writes them to the sample's folder or to the one that is given."""

import sys
from collections import Counter
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import rasterio
import shapely
from scripts.sample_town import ground, records

from geovec.sample import ELEVATION, SAMPLE

CRS, CELL = "EPSG:26986", 4
SITE_USES = {"park": "930", "school": "934", "shops": "325"}
PARKS = ["Ferry Common", "Cooper Field", "Beacon Hill Park"]
SCHOOLS = ["Linden Elementary School", "Ridge Middle School"]
STATIONS = {"ALEWIFE": (380, 260), "KILN SQUARE": (1080, 530), "EASTMERE": (1750, 40)}
STOPS = [("Rindge Ave", "Chapel St"), ("Rindge Ave", "Quarry St"), ("Ferry Rd", "Tannery Rd"), ("Kiln St", "Linden St")]


def layer(shapes, **fields):
    return gpd.GeoDataFrame(fields, geometry=shapely.set_precision(list(shapes), 0.01), crs=CRS)


def zone_of(column, row):
    if ground.SITES.get((column, row)) == "park":
        return "OS"
    if column == 0:
        return "IB-2"
    if row in (2, 3) and column < 4:
        return "BA" if column < 3 else "BA-1"
    if (column, row) in ((4, 6), (4, 7), (5, 4), (5, 5)):
        return "BA-1"
    return "C-1" if column < 3 else "B" if column < 5 else "A-1"


def parcels_and_buildings(blocks, segments, random):
    lines = np.array([line for _, line in segments])
    rows, lots, footprints, numbers = [], [], [], Counter()
    for column, row, plan, block in blocks:
        for lot in ground.lots(block, plan, column, row, random):
            site = SITE_USES.get(ground.SITES.get((column, row)))
            use = site or str(random.choice(records.USES_BY_ZONE[zone_of(column, row)].split()))
            name, street = segments[shapely.distance(lot.centroid, lines).argmin()]
            is_odd = lot.centroid.y > street.interpolate(street.project(lot.centroid)).y
            numbers[name, is_odd] += 2
            footprint = None if use in records.UNBUILT else records.building(lot, street, use, random)
            address = f"{numbers[name, is_odd] - is_odd} {name}"
            rows.append(records.record(lot, use, footprint, address, rows[-1] if rows else None, random))
            lots.append(lot)
            footprints += [footprint] * (footprint is not None)
    ids = [f"M_{lot.centroid.x:.0f}_{lot.centroid.y:.0f}" for lot in lots]
    return layer(lots, LOC_ID=ids, **pd.DataFrame(rows)), layer(footprints)


def town():
    random, segments = np.random.default_rng(7), ground.streets()
    # The first ids go to ordinary house lots, since the manual's examples select them.
    blocks = sorted(ground.blocks(segments), key=lambda block: block[0] or 4.5)
    parcels, buildings = parcels_and_buildings(blocks, segments, random)
    water, names = ground.water(), [name for name, _ in segments]
    floodway = ground.river().buffer(24, cap_style="flat", quad_segs=3)
    low = ground.bent(shapely.Point(290, 135).buffer(149, quad_segs=8))
    flood = shapely.union_all(
        [ground.river().buffer(72, cap_style="flat", quad_segs=3), low, water["Kiln Pond"].buffer(30)]
    )
    stations = layer(ground.bent(shapely.points(list(STATIONS.values()))), LINE="RED", STATION=list(STATIONS))
    parcels["TRANSIT"] = np.where(parcels.distance(stations.union_all()) < 400, "Y", "N")
    parcels["Tot_Sensit"] = (parcels.intersection(flood).area / records.SQUARE_FOOT).round(1)
    parcels["Tot_Exclud"] = np.maximum(
        parcels.PublicInst, (parcels.intersection(floodway).area / records.SQUARE_FOOT).round(1)
    )
    cells = {(column, row): ground.bent(shapely.box(*plan)) for column, row, plan, _ in blocks}
    zoning = layer(cells.values(), ZONE_TYPE=[zone_of(*cell) for cell in cells]).dissolve("ZONE_TYPE", as_index=False)
    zoning = zoning.explode(ignore_index=True)
    zoning["PUD_TYPE"] = np.where(zoning.ZONE_TYPE == "IB-2", "MXR", None)
    parks, schools = (parcels.geometry[parcels.UseCodes == code] for code in ("930", "934"))
    crossings = shapely.points([(ground.AVENUES[avenue] + 12, ground.STREETS[street] + 4) for street, avenue in STOPS])
    return {
        "parcels": parcels,
        "blocks": layer((block for *_, block in blocks), UNQ_ID=range(1, len(blocks) + 1), NHOOD="NC"),
        "zoning": zoning,
        "roads": layer(
            (line for _, line in segments),
            Street=names,
            Street_Type=[name.split()[-1] for name in names],
            MajorRoad=[1.0 if name in ground.MAIN_ROADS else None for name in names],
            Direction="0",
        ),
        "flood_100yr": layer([flood.difference(floodway), floodway], fld_zone="AE", zone_subty=[None, "FLOODWAY"]),
        "water": layer(water.values(), TYPE=["RIVER", "POND"], NAME=list(water)),
        "open_space": layer(parks, NAME=PARKS, Acres=(parks.area / records.ACRE).round(1).tolist()),
        "schools": layer(schools.centroid, SITE_NAME=SCHOOLS),
        "subway_stations": stations,
        "bus_stops": layer(ground.bent(crossings), STOP_ID=range(101, 101 + len(STOPS))),
        "buildings": buildings,
        "permits": records.permits(parcels, random),
        "zoning_rules": records.RULES,
    }


def write_terrain(path, bounds):
    west, south, east, north = np.round(bounds + np.array([-40, -40, 40, 40]))
    centres = np.meshgrid(np.arange(west, east, CELL) + CELL / 2, np.arange(north, south, -CELL) - CELL / 2)
    heights = (np.round(ground.heights(*centres) * 128) / 128).astype("float32")  # Coarse steps compress well.
    grid = {
        "height": heights.shape[0],
        "width": heights.shape[1],
        "transform": rasterio.Affine(CELL, 0, west, 0, -CELL, north),
    }
    with rasterio.open(path, "w", count=1, dtype="float32", crs=CRS, compress="deflate", predictor=3, **grid) as file:
        file.write(heights, 1)
        file.units = ("metre",)


def write(folder):
    path, layers = folder / SAMPLE.name, town()
    path.unlink(missing_ok=True)
    for name, frame in layers.items():
        pyogrio.write_dataframe(frame, path, layer=name, dataset_options={"VERSION": "1.3"})
    write_terrain(folder / ELEVATION.name, layers["parcels"].total_bounds)


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else SAMPLE.parent)
