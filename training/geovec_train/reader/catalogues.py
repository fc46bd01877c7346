"""Made-up catalogues, and the names and numbers that fill a wording from one."""

from random import Random
from string import ascii_uppercase

from geovec.geometry.layer import Kind
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo

# A layer's possible names, its geometry, and what people call it.
THEMES: list[tuple[str, Kind, str]] = [
    ("wetlands|NWI_Wetlands|marsh", "polygon", "wetland|wetlands|marsh"),
    ("floodplain|flood_zones|FEMA_flood_200yr", "polygon", "flood zone|floodplain|flood hazard area|flood plain"),
    ("parks|GreenSpace", "polygon", "park|parks|green space"),
    ("buildings|building_footprints", "polygon", "building|buildings|structures"),
    ("lakes|ponds", "polygon", "lake|pond|water"),
    ("wards", "polygon", "ward|wards"),
    ("city_blocks|blocks", "polygon", "block|city block"),
    ("historic_districts", "polygon", "historic district"),
    ("woodland|forest", "polygon", "woods|forest|woodland"),
    ("streams|rivers|creeks", "line", "stream|river|creek"),
    ("railways|rail_lines", "line", "railway|railroad"),
    ("sewer_mains", "line", "sewer|sewer main"),
    ("schools|SchoolSites", "point", "school|schools"),
    ("bus_stops", "point", "bus stop|bus stops"),
    ("metro_stations|train_stations", "point", "station|train station|stations"),
    ("hydrants|fire_hydrants", "point", "hydrant|hydrants"),
    ("clinics", "point", "clinic|clinics"),
    ("libraries", "point", "library|libraries"),
]
USES = """Vacant|Vacant Industrial|Detached Dwelling|Residential|Commercial|Light Industrial|Agricultural|Orchard
    |Pasture|Retail|Offices|Church|Duplex|Townhouse|Apartments|Utility|Cemetery|Hotel|Quarry|Institutional|Exempt"""
USE_FIELDS = {"land_use": "land use|use type", "LANDUSE": "land use", "tenure": "tenure", "PropClass": "prop class"}
STATUSES = ["Leased", "Surplus", "Foreclosed"]
NUMBER_FIELDS = {
    "assessed_value": "assessed value|value|worth",
    "YEAR_BUILT": "year built|built",
    "population": "population|people",
    "dwelling_units": "dwelling units",
    "storeys": "storeys|floors",
    "levy": "levy",
}
SYLLABLES = "bar bel cor dun el fen gar hol kin lor mar nor os pen quil ros sel tor ul ven wick yar zel"
AMOUNTS = {
    "LENGTH": "{} ft|{} m|{} feet|{}m|{} metres|{}-foot|{} yards|{} km|a quarter mile|half a mile",
    "AREA": "{} acres|{} ha|{} sq ft|{} m2|{} square metres|half an acre|an acre|{} hectares",
    "PERCENT": "{}%|{} percent|half|a quarter",
    "NUMBER": "{}",
    "COUNT": "three|3|four|five|5|10|ten|two|20",
    "TWO": "two|2",
    "ONE": "one|1",
    "LENGTH_UNIT": "feet|metres|meters|ft|km|miles|yards",
    "AREA_UNIT": "acres|hectares|square feet|sq ft|square metres|m2|ha",
    "ROADS": "street|road",
    "LETTER_RANGE": "A through D|B thru E",
}


def invented_name(random: Random) -> str:
    return "".join(random.sample(SYLLABLES.split(), 2)).title()


def text_field(name: str, values: list[str], count: int = 5) -> FieldInfo:
    return FieldInfo(name=name, values=dict.fromkeys(values, count), distinct=len(values))


class Town:
    """A made-up catalogue, and what its users would call the things in it."""

    def __init__(self, random: Random, junk: list[str]) -> None:
        self.random = random
        self.junk = junk
        uses = random.sample([use.strip() for use in USES.split("|")], 8)
        zones = [f"{random.choice(['R', 'RS', 'GB', 'M', 'CN'])}-{number}" for number in range(1, 6)]
        streets = [f"{invented_name(random)} {random.choice(['St', 'Avenue', 'Road', 'Ln'])}" for _ in range(4)]
        pins = [f"{random.randrange(10, 99)}-{random.randrange(1000, 9999)}-K" for _ in range(3)]
        use_field, number_field = random.choice(list(USE_FIELDS)), random.choice(list(NUMBER_FIELDS))
        fields = [text_field(use_field, uses), FieldInfo(name=number_field, kind="number"), text_field("PIN", pins, 1)]
        fields[-1].distinct = 900
        fields.append(text_field("status", STATUSES))
        parcels = random.choice(["parcels", "lots", "TaxParcels", "cadastre"])
        layers = [
            LayerInfo(name=parcels, kind="polygon", count=900, fields=fields),
            LayerInfo(name=random.choice(["roads", "streets"]), kind="line", fields=[text_field("name", streets)]),
            LayerInfo(name="zoning", kind="polygon", count=40, fields=[text_field("zone_code", zones)]),
        ]
        self.spoken = {
            "LAYER": ["zoning district", "zone"],
            "PLACE": zones + [f"{zone} zone" for zone in zones],
            "ZONED": [f"zoned {link}{zone}" for zone in zones for link in ("", "", "", "as ", "for ")],
            "STREET": streets,
            "VALUE": [use.lower() for use in uses],
            "FIELD": USE_FIELDS[use_field].split("|"),
            "NUMBER_FIELD": NUMBER_FIELDS[number_field].split("|"),
            "NAMED_PARCEL": [*pins, *(f"parcel {pin}" for pin in pins), "parcel 17", "lot 204", "parcel #9"],
        }
        self.spoken["ITS_VALUE"] = list(self.spoken["VALUE"])
        self.spoken["VALUE"] += [status.lower() for status in STATUSES]
        self.spoken["FIELD_AND_VALUE"] = [
            form.format(self.spoken["FIELD"][0], use) for use in uses for form in ("a {} of {}", "{} {}", "{} = {}")
        ]
        for names, kind, spoken in random.sample(THEMES, 5):
            places = [invented_name(random) for _ in range(2)]
            layers.append(
                LayerInfo(name=random.choice(names.split("|")), kind=kind, fields=[text_field("name", places)])
            )
            self.spoken["LAYER"] += spoken.split("|")
            self.spoken["PLACE"] += places
        if random.random() < 0.1:  # Everyday words such as "street" and "zoned" must be known without their layer too.
            del layers[random.choice([1, 2])]
        selected = random.choice([4, 4, 6, 8, 12])
        self.catalogue = Catalogue(parcels=parcels, layers=layers, selection=[parcels] * selected, has_point=True)
        self._letters: list[str] = []

    def new_question(self) -> None:
        letters = ascii_uppercase[: len(self.catalogue.selection)]
        self._letters = self.random.sample(letters, len(letters))

    def fill(self, name: str) -> str:
        random = self.random
        if name == "L":
            return self._letters.pop() if self._letters else "B"
        if name == "JUNK":
            return random.choice(self.junk) if random.random() < 0.9 else invented_name(random).lower()
        if name in AMOUNTS:
            return random.choice(AMOUNTS[name].split("|")).format(random.choice(["2", "30", "75", "1,500", "0.5"]))
        return random.choice(self.spoken[name])
