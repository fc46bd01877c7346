"""Every example in docs/questions.md, asked about the sample and checked against GeoPandas."""

import math
import re
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from rasterio.features import geometry_mask

from geovec.answer import Project
from geovec.query import schema as q
from geovec.sample import ELEVATION, SAMPLE

PAGE = (Path(__file__).parents[2] / "docs" / "questions.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## )", PAGE))
EXAMPLES = [(title, example) for title, text in SECTIONS.items() for example in re.findall("`(.+?)`", text)]
SELECTION = [10, 11, 12, 13]
POINT = (-71.135, 42.396)
FOOT, ACRE = 0.3048, 4046.8564224
COMPASS = ["north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"]


@pytest.fixture(scope="module")
def sample():
    return Project(SAMPLE, "parcels", [ELEVATION])


@pytest.fixture(scope="module")
def expected():
    """A set or a list is the answer's features, and anything else its value.

    A query stands for what GeoPandas has no word for. Those measures are checked in tests/query.
    """
    crs = f"+proj=laea +lon_0={POINT[0]} +lat_0={POINT[1]} +ellps=WGS84"
    names = ["parcels", "flood_100yr", "schools", "subway_stations", "zoning"]
    lots, flood, schools, stations, zoning = (
        gpd.read_file(SAMPLE, layer=n, fid_as_index=True).to_crs(crs) for n in names
    )
    these, point, flood, school = lots.loc[SELECTION], shapely.Point(0, 0), flood.union_all(), schools.union_all()
    a, b, c, d = these.geometry
    site, uses, area = these.union_all(), lots.UseDesc.fillna(""), lots.area
    flooded = lots.intersection(flood)
    in_flood, vacant = ~flooded.buffer(-0.05).is_empty, uses.str.contains("Vacant")
    letter = {name: q.Features(source="selection", letters=(name,)) for name in "AB"}
    roads, setback = q.Features(layer="roads"), q.Quantity(value=10, unit="ft")

    def ids(mask):
        return set(lots.index[mask])

    def bearing(start, end):
        return math.degrees(math.atan2(end.centroid.x - start.centroid.x, end.centroid.y - start.centroid.y)) % 360

    def within(metres, shape, selected=SELECTION[:1]):
        return ids(lots.distance(shape) <= metres) - set(selected)

    def neighbours(lot):
        return ids(lots.boundary.intersection(lots.geometry[lot].buffer(0.1)).length > 0.5) - {lot}

    def gaps(shape, letters="ABCD"):
        return these.distance(shape)[[SELECTION["ABCD".index(one)] for one in letters]]

    def scaled(values):
        return (values - values.min()) / (values.max() - values.min())

    def related(relation, to):
        return q.Query(subject=q.Features(where=(q.Related(relation=relation, to=to),)))

    def of_a(output):
        return q.Query(subject=letter["A"], output=output)

    notified, corners = within(300 * FOOT, a), shapely.get_coordinates(b)
    turns = np.linspace(0, np.pi, 20_000)
    rindge = q.Features(layer="roads", where=(q.FieldIs(field="Street", values=("Rindge Ave",)),))
    thirty, forty = (q.Quantity(value=side, unit="ft") for side in (30, 40))
    in_ba = ~lots.intersection(zoning[zoning.ZONE_TYPE.isin(["BA", "BA-1"])].union_all()).buffer(-0.05).is_empty
    empty_lots = q.Features(where=(q.FieldIs(field="UseDesc", values=tuple(uses[vacant].unique())),))
    return {
        "Which way is B from A?": COMPASS[round(bearing(a, b) / 45) % 8],
        "Standing at C, where is D?": COMPASS[round(bearing(c, d) / 45) % 8],
        "Which is closer to C, A or B?": [gaps(c, "AB").idxmin()],
        "Is A farther from B or from D?": [gaps(a, "BD").idxmax()],
        "What is the topological relation of A to B?": "overlaps" if a.overlaps(b) else "outside",
        "Does A contain B?": a.contains(b),
        "Is the point inside A?": a.contains(point),
        "Is the point inside or outside B?": "inside" if b.contains(point) else "outside",
        "Which of these is largest?": [these.area.idxmax()],
        "Smallest of A, B and D?": [these.area.drop(SELECTION[2]).idxmin()],
        "Which of these is nearest to the point?": [gaps(point).idxmin()],
        "Whose boundary is farthest from the point, A, B or C?": [gaps(point, "ABC").idxmax()],
        "How big is A in acres?": a.area,
        "Area and perimeter of each of these": SELECTION,
        "How wide is B?": np.ptp(corners @ [np.cos(turns), np.sin(turns)], axis=0).min(),
        "How compact is C?": 4 * math.pi * c.area / c.length**2,
        "How many holes does D have?": sum(len(part.interiors) for part in shapely.get_parts(d)),
        "How far is A from B in feet?": a.distance(b),
        "Distance from A to B, centre to centre": a.centroid.distance(b.centroid),
        "How far is A from the nearest school?": a.distance(school),
        "What is the bearing from A to C in degrees?": bearing(a, c),
        "How long is the boundary between A and B?": a.boundary.intersection(b.buffer(0.001)).length,
        "How much frontage does A have?": of_a(q.Values(measures=(q.SharedBoundary(to=roads),))),
        "What percent of A is in the flood zone?": a.intersection(flood).area / a.area,
        "How many square feet of B are outside the flood zone?": b.difference(flood).area,
        "What is the land use of A?": uses[SELECTION[0]],
        "What is B zoned?": zoning.ZONE_TYPE[zoning.intersection(b).area.idxmax()],
        "Which lots come within 300 ft of A?": notified,
        "Who do I need to notify within 100 m of these?": within(100, site, SELECTION),
        "Which parcels border A?": neighbours(SELECTION[0]),
        "What touches B?": within(0.1, b, SELECTION[1:2]),
        "Neighbours of neighbours of A": set().union(*({one, *neighbours(one)} for one in neighbours(10))) - {10},
        "Which parcels front Rindge Ave?": related("fronts", rindge),
        "What is across the street from A?": related("across_street", letter["A"]),
        "Which parcels are mostly in the 100-year flood zone?": ids(flooded.area > area / 2),
        "Parcels zoned BA or BA-1": ids(in_ba),
        "Which schools are within half a mile of A?": {
            f"schools:{n}" for n in schools.index[schools.distance(a) < 804.7]
        },
        "Which subway station is nearest to B?": [f"subway_stations:{stations.distance(b).idxmin()}"],
        "Which parcel contains the point?": ids(lots.contains(point)),
        "How many two-family homes are there?": uses.str.contains("Two.Family").sum(),
        "How many neighbours does A have?": len(neighbours(SELECTION[0])),
        "Is A within 500 m of a school?": a.distance(school) <= 500,
        "Are any of these in the flood zone?": bool(in_flood[SELECTION].any()),
        "Do these form one unbroken block?": site.buffer(0.05).geom_type == "Polygon",
        "Vacant parcels over 5,000 sq ft, within a quarter mile of a subway station and not in the flood zone": ids(
            vacant & (area > 5000 * FOOT**2) & (lots.distance(stations.union_all()) <= 1320 * FOOT) & ~in_flood
        ),
        "Lots between 1 and 2 acres": ids(area.between(ACRE, 2 * ACRE)),
        "Parcels where Tot_Exclud is over 1000": ids(lots.Tot_Exclud > 1000),
        "The five largest residential parcels": list(area[uses.str.contains("Residential")].nlargest(5).index),
        "Sort these by distance to a school": list(gaps(school).sort_values().index),
        "Rank these 70% on size and 30% on closeness to a school": list(
            (0.3 * scaled(gaps(school)) - 0.7 * scaled(these.area)).sort_values().index
        ),
        "Total area of these in hectares": site.area,
        "Average size of single-family lots": area[uses.str.contains("Single Family")].mean(),
        "Total area by land use": lots.union_all().area,
        "What percent of parcels are in the flood zone?": in_flood.mean(),
        "How much of A is left after a 10 ft setback?": a.buffer(-10 * FOOT).area,
        "Which parcels have over an acre left after removing the flood zone?": ids(area - flooded.area > ACRE),
        "Largest contiguous piece of A after removing the flood zone": shapely.area(
            shapely.get_parts(a.difference(flood))
        ).max(),
        "Does a 30 by 40 ft building fit on A with a 10 ft setback?": of_a(
            q.Check(conditions=(q.Fits(width=thirty, length=forty, setback=setback),))
        ),
        "Find adjoining vacant parcels that together reach an acre": q.Query(
            subject=empty_lots, output=q.Groups(area=q.Quantity(value=1, unit="acre"))
        ),
        "Which parcels are within 300 ft of A?": notified,
        "Only those over 5,000 sq ft": notified & ids(area > 5000 * FOOT**2),
        "Exclude the condos": notified - ids(uses.str.contains("Condo")),
        "Make it 500 ft": within(500 * FOOT, a),
        "What about B?": within(300 * FOOT, b, SELECTION[1:2]),
        "How many is that?": len(notified),
        "What is their total area?": lots.loc[list(notified)].union_all().area,
        "Why was C left out?": SELECTION[2] in notified,
        "Show the near misses": within(330 * FOOT, a) - notified,
    }


@pytest.fixture(scope="module")
def expected_of_records():
    """As `expected`. A function checks the whole answer."""
    lots, zoning, buildings, permits, rules, schools, parks = (
        gpd.read_file(SAMPLE, layer=name, fid_as_index=True)
        for name in ("parcels", "zoning", "buildings", "permits", "zoning_rules", "schools", "open_space")
    )
    a, b, owned = lots.loc[10], lots.loc[11], lots.area.groupby(lots.OWNER1).sum()
    zones = lots.geometry.map(lambda lot: zoning.ZONE_TYPE[zoning.intersection(lot).area.idxmax()])
    rule = rules.set_index("ZONE_TYPE").reindex(zones).set_index(lots.index)
    covered = lots.intersection(buildings.union_all()).area / lots.area
    vacant, roads = lots.UseDesc.str.contains("Vacant"), q.Features(layer="roads")
    with rasterio.open(ELEVATION) as file:
        heights = file.read(1)[geometry_mask([a.geometry], file.shape, file.transform, invert=True)]
    slope = q.Surface(raster="elevation", unit="m", slope=True)

    def ids(mask):
        return set(lots.index[mask])

    def of_a(measure):
        return q.Query(subject=q.Features(source="selection", letters=("A",)), output=q.Values(measures=(measure,)))

    def screen(measure, op, value, unit):
        limit = q.Compare(measure=measure, op=op, value=q.Quantity(value=value, unit=unit))
        return q.Query(subject=q.Features(where=(limit,)))

    def walk(layer):
        return q.Walk(to=q.Features(layer=layer), streets=roads)

    def column(answer, at):
        return [row[at] for row in answer.table.rows]

    steep = q.Cells(surface=slope, op=">", value=q.Quantity(value=2, unit="percent"))
    return {
        "Tell me about A": lambda answer: {a.OWNER1, a.SITE_ADDR, a.LS_DATE} <= set(answer.table.rows[0]),
        "Who owns 4 Cooper Street?": lots.OWNER1[lots.SITE_ADDR == "4 Cooper St"].item(),
        "When was B last sold?": b.LS_DATE,
        "What else does the owner of A own?": ids(lots.OWNER1 == a.OWNER1) - {10},
        "How many parcels does Juniper Homes LLC own?": (lots.OWNER1 == "Juniper Homes LLC").sum(),
        "How many different owners are there?": lots.OWNER1.nunique(),
        "Who owns the most land?": lambda answer: column(answer, 0) == [owned.idxmax()],
        "Parcels sold since 2023 for more than $900,000": ids((lots.LS_DATE >= "2023") & (lots.LS_PRICE > 900_000)),
        "How many parcels were built in the 1920s?": lots.YEAR_BUILT.between(1920, 1929).sum(),
        "Lots with no sale date": ids(lots.LS_DATE.isna()),
        "What is the land value per acre of A?": a.LAND_VAL / a.geometry.area,
        "Parcels where the building value is more than twice the land value": ids(lots.BLDG_VAL > 2 * lots.LAND_VAL),
        "Which parcels have a solar permit?": ids(lots.LOC_ID.isin(permits.LOC_ID[permits.TYPE == "Solar"])),
        "Which lots are under their district's minimum lot size?": ids(lots.area < rule.MIN_LOT_SQFT * FOOT**2),
        "Which lots are over the maximum coverage?": ids(covered > rule.MAX_COVERAGE_PCT / 100),
        "Count parcels by zone and land use": lambda answer: (
            {(zone, use): count for zone, use, count in answer.table.rows}
            == lots.groupby([zones, lots.UseDesc]).size().to_dict()
        ),
        "Owners with more than 5 acres in all": lambda answer: (
            set(column(answer, 0)) == set(owned.index[owned > 5 * ACRE])
        ),
        "For each school, which is the nearest park?": lambda answer: (
            column(answer, -2) == [parks.NAME[parks.distance(school).idxmin()] for school in schools.geometry]
        ),
        "How many vacant lots are there, and what is their total area?": lambda answer: (
            answer.value == vacant.sum() and f"{lots.area[vacant].sum() / 1e4:.1f}"[:-1] in answer.text
        ),
        "What share of the total land value is in vacant parcels?": lots.LAND_VAL[vacant].sum() / lots.LAND_VAL.sum(),
        "Count and average land value by land use": lambda answer: (
            {row[0]: round(row[2]) for row in answer.table.rows}
            == lots.groupby("UseDesc").LAND_VAL.mean().round().to_dict()
        ),
        "What is the mean elevation of A?": lambda answer: abs(answer.value - heights.mean()) < 0.05,
        "Which parcels have a mean slope over 12%?": screen(q.RasterValue(surface=slope), ">", 12, "percent"),
        "What share of A is steeper than 2%?": of_a(q.RasterCover(where=steep)),
        "How far is the walk from A to the nearest school?": of_a(walk("schools")),
        "Which parcels are within a 5 minute walk of a bus stop?": screen(walk("bus_stops"), "<=", 400, "m"),
        "What is the lot coverage of A?": covered[10],
        "What is the building setback of A?": buildings[buildings.within(a.geometry)]
        .distance(a.geometry.boundary)
        .min(),
        "How many corner lots are there?": q.Query(
            subject=q.Features(where=(q.CornerLot(streets=roads),)), output=q.Count()
        ),
    }


@pytest.mark.parametrize(("section", "question"), EXAMPLES)
def test_example(sample, expected, expected_of_records, section, question):
    earlier = None
    if section == "Follow-ups":
        earlier = sample.ask("Which parcels are within 300 ft of A?", SELECTION).query
    answer = sample.ask(question, SELECTION, POINT, after=earlier)
    if section == "About the picture":
        assert answer.query.output.kind == "picture"
    elif section == "What is asked back":
        assert answer.status in ("unclear", "unsupported"), answer.text
    else:
        assert answer.status == "answered", answer.text
        check(answer, {**expected, **expected_of_records}[question], sample)


def check(answer, right, sample):
    if isinstance(right, q.Query):
        typed = sample.ask(right, SELECTION, POINT)
        assert (answer.value, answer.features) == (typed.value, typed.features)
    elif isinstance(right, set | list):
        assert type(right)(answer.features) == right
    elif callable(right):
        assert right(answer), answer.text
    elif isinstance(right, str):
        assert answer.value == right
    else:
        assert answer.value == pytest.approx(right, rel=1e-3, abs=0.003)
