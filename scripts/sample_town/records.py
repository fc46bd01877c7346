"""The assessor's records, the buildings and the permits. Every name and amount is made up."""

import math
from datetime import date, timedelta

import pandas as pd
import shapely
from shapely.affinity import rotate, translate

SQUARE_FOOT, ACRE = 0.3048**2, 4046.8564224
USES = {
    "101": "Single Family Residential", "102": "Residential Condominium", "104": "Two-Family Residential",
    "105": "Three-Family Residential", "112": "Apartments with More than Eight Units",
    "130": "Vacant Residential Land", "325": "Small Retail and Services", "340": "General Office Buildings",
    "390": "Vacant Commercial Land", "400": "Buildings for Manufacturing Operations", "401": "Warehouses",
    "440": "Vacant Industrial Land", "930": "Municipal Park", "934": "Public Education", "960": "Church",
}  # fmt: skip
UNBUILT = ("130", "390", "440", "930")
DWELLINGS = {"101": 1, "102": 4, "104": 2, "105": 3, "112": 12}
HOMES = "101 101 101 101 101 101 101 101 101 104 104 130"
USES_BY_ZONE = {
    "A-1": HOMES, "B": HOMES + " 104 104 104 105 102", "C-1": "101 101 104 104 104 105 105 102 102 112 130 960",
    "BA": "325 325 325 340 340 112 102 390", "BA-1": "325 325 104 105 102 340 390", "IB-2": "400 401 401 340 440",
}  # fmt: skip
RULES = pd.DataFrame(
    [
        ("A-1", 6000, 50, 30, 0.5), ("B", 5000, 50, 35, 0.6), ("C-1", 5000, 45, 40, 0.9), ("BA", 6500, 55, 60, 1.5),
        ("BA-1", 5000, 45, 50, 1.2), ("IB-2", 40000, 100, 50, 1.0),
    ],
    columns=["ZONE_TYPE", "MIN_LOT_SQFT", "MIN_FRONTAGE_FT", "MAX_COVERAGE_PCT", "MAX_FAR"],
)  # fmt: skip
STEMS = "Ash Bram Cald Dray Ever Fenn Garr Hols Ing Kest Lark Marl Nether Oster Pell Quen Roth Selw Thorn Wyn"
ENDINGS = "bury combe dale field gate holt leigh mere ridge stow ton wick worth by cott more well"
GIVEN = "Ada Ben Clara Dev Elena Femi Grace Hugo Iris Jonas Keiko Luis Mara Noor Omar Priya Rosa Sam Tomas Vera"
COMPANIES = ["Brookside Holdings LLC", "Kiln Yard Realty Trust", "Tannery Works Inc", "Juniper Homes LLC"]
TOWN = "Town of Alewife"
PERMITS = {"Roofing": 14_000, "Solar": 22_000, "Addition": 90_000, "Electrical": 5_000, "Demolition": 18_000}


def building(lot, street, use, random):
    """It faces the street, and keeps a little way from the lot's lines."""
    gap = shapely.shortest_line(lot.centroid, street)
    (x, y), (to_x, to_y) = gap.coords
    facing = shapely.Point(to_x - x, to_y - y)
    size = (lot.area * random.uniform(0.14, 0.3 if use in DWELLINGS else 0.5)) ** 0.5
    plan = shapely.box(-size * 0.58, -size * 0.42, size * 0.58, size * 0.42)
    turned = rotate(plan, math.atan2(facing.y, facing.x), (0, 0), use_radians=True)
    placed = translate(turned, x + facing.x * 0.12, y + facing.y * 0.12)
    inside = placed.intersection(lot.buffer(-random.uniform(0.8, 3), join_style="mitre"))
    return max(shapely.get_parts(inside), key=shapely.area) if inside.area > 30 else None


def record(lot, use, footprint, address, previous, random):
    """A lot now and then has the owner of the `previous` one. A year of 0 stands for none, as in real rolls."""
    floors = round(footprint.area * random.choice([1, 2, 2, 2.5]) / SQUARE_FOOT) if footprint else 0
    land = round(9_000 * lot.area**0.55 * random.uniform(0.8, 1.25), -2)
    built = round(floors * random.uniform(90, 230), -2)
    sold = date(2025, 12, 31) - timedelta(int(min(random.exponential(4_500), 18_000)))
    price = round((land + built) * 0.95 ** (2025 - sold.year) * random.uniform(0.8, 1.3), -3)
    is_public, is_sold = use.startswith("93"), random.random() < 0.93
    owner = f"{random.choice(STEMS.split())}{random.choice(ENDINGS.split())}, {random.choice(GIVEN.split())}"
    mail = {"OWNER1": owner, "OWN_ADDR": address, "OWN_CITY": "Alewife"}
    if is_public:
        mail = {"OWNER1": TOWN, "OWN_ADDR": "1 Chapel St", "OWN_CITY": "Alewife"}
    elif previous and previous["OWNER1"] != TOWN and random.random() < (0.5 if use in UNBUILT else 0.06):
        mail = {key: previous[key] for key in mail}
    elif random.random() < (0.04 if use in DWELLINGS else 0.35):
        at = random.integers(len(COMPANIES))
        mail = {"OWNER1": COMPANIES[at], "OWN_ADDR": f"PO Box {110 + 37 * at}", "OWN_CITY": "Eastmere"}
    return {
        "UseCodes": use,
        "UseDesc": USES[use],
        "ACRES": round(lot.area / ACRE, 4),
        "SQFT": round(lot.area / SQUARE_FOOT, 1),
        "PublicInst": round(lot.area / SQUARE_FOOT, 1) * is_public,
        "SITE_ADDR": address,
        **mail,
        "LAND_VAL": int(land),
        "BLDG_VAL": int(built),
        "TOTAL_VAL": int(land + built),
        "YEAR_BUILT": int(random.triangular(1870, 1925, 2024)) if footprint else 0,
        "BLD_AREA": floors,
        "UNITS": DWELLINGS.get(use, 0) if footprint else 0,
        "LS_DATE": sold.isoformat() if is_sold and not is_public else None,
        "LS_PRICE": price if is_sold and not is_public else None,
    }


def permits(parcels, random):
    ids, kinds = parcels.LOC_ID[parcels.YEAR_BUILT > 0], random.choice(list(PERMITS), 420)
    days = sorted(date(2016, 1, 1) + timedelta(int(day)) for day in random.integers(0, 3650, len(kinds)))
    return pd.DataFrame(
        {
            "PERMIT_NO": [f"P{day.year}-{number:03}" for number, day in enumerate(days, 1)],
            "LOC_ID": random.choice(ids, len(kinds)),
            "TYPE": kinds,
            "ISSUE_DATE": [day.isoformat() for day in days],
            "COST": [int(round(PERMITS[kind] * random.uniform(0.4, 2), -2)) for kind in kinds],
        }
    )
