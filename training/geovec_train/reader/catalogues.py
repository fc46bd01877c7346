"""Made-up catalogues, and the names and numbers that fill a wording from one."""

from collections import defaultdict
from random import Random
from string import ascii_uppercase

from geovec.geometry.layer import Kind
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo, NamedParcel
from geovec.rules.joins import Join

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
    "YEAR_BUILT": "year built",
    "population": "population|people",
    "dwelling_units": "dwelling units",
    "storeys": "storeys|floors",
    "levy": "levy",
}
# Fields that most towns have, each with its kind and what fills a wording with it.
ROLL: list[tuple[str, str, str, str]] = [
    ("LAND_VAL", "number", "MONEY_FIELD", "land value|LAND_VAL"),
    ("BLDG_VAL", "number", "MONEY_FIELD", "building value|improvement value"),
    ("SALE_PRICE", "number", "MONEY_FIELD", "sale price|price"),
    ("FLOOR_AREA", "number", "NUMBER_FIELD", "floor area"),
    ("BEDROOMS", "number", "NUMBER_FIELD", "bedrooms"),
    ("SALE_DATE", "date", "DATE_FIELD", "sale date|SALE_DATE"),
    ("INSPECTED", "date", "DATE_FIELD", "INSPECTED"),
    ("MAIL_CITY", "text", "TEXT_FIELD", "mailing city"),
    ("STYLE", "text", "TEXT_FIELD", "style"),
    ("SITE_ADDR", "text", "TEXT_FIELD", "address"),
    ("SEWERED", "text", "FLAG", "sewered"),
]
TABLES = {"permits": "permit", "violations": "violation", "inspections": "inspection", "licences": "licence"}
TEXT_TESTS = "contains {}|contains '{}'|starts with {}|begins with {}|ends with {}|ends in {}|includes {}|containing {}"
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
    "PER_UNIT": "acre|acre|hectare|square foot|sq ft|square metre|m2",
    "ROADS": "street|road",
    "MONEY": "${}|$250,000|$1.5 million|$80k|£{}|€{}|300,000|{} dollars",
    "YEAR": "1900|1950|1987|2005|2016|2023",
    "DATE": "2019-06-30|March 2020|5 July 2011|January 1, 2018",
    "DECADE": "1920s|1960s|1980s",
    "MINUTES": "10 minutes|5 minute|ten-minute|15 min|five minutes|20-minute",
    "SLOPE": "15%|8 percent|25%|10 degrees",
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
        self.spoken["UNHELD_FLAT"] = ["level" if "Apartments" in uses else "flat"]  # Apartments are flats too.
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
        self._named: list[NamedParcel] = []
        self._add_records(layers, streets)
        if random.random() < 0.1:  # Everyday words such as "street" and "zoned" must be known without their layer too.
            del layers[random.choice([1, 2])]
        selected = random.choice([4, 4, 6, 8, 12])
        self.catalogue = Catalogue(
            parcels=parcels, layers=layers, selection=[parcels] * selected, has_point=True, named=self._named
        )
        self._letters: list[str] = []

    def _add_records(self, layers: list[LayerInfo], streets: list[str]) -> None:
        """An assessor's fields, related tables and a raster. Some towns lack one part or another."""
        random, parcels, spoken = self.random, layers[0], defaultdict(list, self.spoken)
        has_money = random.random() < 0.88 or any(field.name == "assessed_value" for field in parcels.fields)
        for name, kind, filled, words in ROLL:
            if has_money or filled != "MONEY_FIELD":
                parcels.fields.append(FieldInfo.model_validate({"name": name, "kind": kind}))
            spoken[filled] += words.split("|")
        spoken["NUMBER_FIELD"] += spoken["MONEY_FIELD"][::3] * has_money
        # The `UNHELD` fills are words that name nothing in this town, for questions that must be declined.
        spoken["UNHELD_WORTH"] = ["going for"] if has_money else ["worth", "worth", "valued at", "assessed at"]
        spoken["UNHELD_VALUE"] = ["yield", "mortgage"] if has_money else ["price", "value", "market value", "worth"]
        owners = [f"{invented_name(random)} {random.choice([invented_name(random), 'Holdings'])}" for _ in range(3)]
        if random.random() < 0.9:
            held = dict.fromkeys([f"& {owner}" for owner in owners], 3)
            parcels.fields.append(FieldInfo(name="OWNER1", values=held, like=True, distinct=700))
        if random.random() < 0.8 and not any(field.name == "YEAR_BUILT" for field in parcels.fields):
            parcels.fields.append(FieldInfo(name="YR_BUILT", kind="number"))
        spoken["OWNER_NAME"] = owners
        spoken["OWNER_FIELD"] = ["owner name", "owner's name"]
        spoken["YEAR_FIELD"] = ["year built", "year of construction", "construction year"]
        spoken["TEXT_FIELD"] += spoken["FIELD"]
        tested = ["owner", "owner name", *spoken["TEXT_FIELD"]]
        spoken["TEXT_TEST"] = [
            f"{random.choice(tested)} {form.format(invented_name(random))}" for form in TEXT_TESTS.split("|")
        ]
        for words in (f"{random.randrange(1, 300)} {street}" for street in streets):
            self._named.append(NamedParcel(words=words, fields={"SITE_ADDR": [words]}))
            spoken["NAMED_PARCEL"].append(words)

        table, row = random.choice(list(TABLES.items()))
        kinds = random.sample(["Roofing", "Solar", "Signage", "Noise", "Drainage"], 3)
        columns = [
            text_field("kind", kinds),
            FieldInfo(name="FEE", kind="number"),
            FieldInfo(name="FILED_DATE", kind="date"),
        ]
        layers.append(LayerInfo(name=table, kind="table", fields=columns, join=Join("PIN", parcels.name, "PIN")))
        spoken |= {"ROW": [row], "ROWS": [table], "ROW_NUMBER_FIELD": ["fee"], "ROW_DATE_FIELD": ["filed date"]}
        spoken["KIND_OF_ROW"] = [f"{kind.lower()} {row}" for kind in kinds]
        spoken["KIND_OF_ROWS"] = [f"{kind.lower()} {table}" for kind in kinds]
        rules = [
            FieldInfo(name=name, kind="number")
            for name in ("MIN_LOT_SQFT", "MIN_FRONTAGE_FT", "MAX_COVERAGE_PCT", "MAX_FAR")
        ]
        if has_rules := random.random() < 0.88:
            join = Join("zone", "zoning", "zone_code")
            layers.append(LayerInfo(name="standards", kind="table", fields=rules, join=join))
        spoken["MINIMUM"] = ["minimum lot size", "required frontage", "minimum size", "min lot area"]
        spoken["MAXIMUM"] = ["maximum coverage", "allowed coverage", "max FAR", "permitted lot coverage"]
        spoken["UNHELD_RULE"] = (
            ["required setback", "legal height"] if has_rules else spoken["MINIMUM"] + spoken["MAXIMUM"]
        )
        counted = [FieldInfo(name=name, kind="number") for name in ("POP2020", "JOBS")]
        if random.random() < 0.88:
            layers.append(LayerInfo(name="tracts", kind="polygon", fields=counted))
        spoken["OTHER_FIELD"] = ["population", "people", "residents", "jobs"]
        layers.append(LayerInfo(name=(raster := random.choice(["canopy", "rainfall", "radon"])), kind="raster"))
        spoken["RASTER"] = [raster]
        if random.random() < 0.3:
            layers.append(LayerInfo(name=random.choice(["elevation", "slope"]), kind="raster"))
        self.spoken = spoken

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
