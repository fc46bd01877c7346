"""Word lists that decide which words of a question may name something in the catalogue."""

import re

from geovec.query.reader.mentions.words import name_stems
from geovec.rules.roles import FieldRole, LayerRole

Phrase = tuple[str, ...]


def stems(words: str) -> frozenset[str]:
    return frozenset(name_stems(words))


def phrases(listed: str) -> list[Phrase]:
    return [name_stems(phrase) for phrase in listed.split(",")]


PARCEL_NOUNS = stems("parcel lot plot site property polygon tract feature shape holding")
FUNCTION_WORDS = stems(
    """a an the and or nor not no non of in on at to from by for with without than then as is are was be been it its
    this that these those them they their there which what where who whose how why do does has have i me my we us our
    you any all each every some both either neither other also only but if so see per etc s"""
)
# The words that questions are built from. On their own they never name a layer, field or value.
RESERVED = (
    FUNCTION_WORDS
    | PARCEL_NOUNS
    | stems(
        """land area size acre acreage hectare foot feet footage meter metre mile yard square sq ft sqft perimeter
        length width wide long narrow deep depth distance direction bearing boundary border edge side line outline
        corner point center centroid middle location position place spot part piece hole gap ground space room shared
        share common north south east west northeast northwest southeast southwest northern southern eastern western
        inside outside within beyond between across opposite along near nearest close closest far next adjacent
        adjoining neighbor neighbour abutter front frontage touch contain overlap cover cross more less most least over
        under above below up down out off into around about away apart greater larger smaller bigger large small big
        little high low top bottom first second third last total sum average mean median minimum maximum min max count
        number many much percent percentage proportion list show find give get tell select selected selection rank sort
        order group name type kind class category code id value description field column attribute layer map data table
        result answer question yes true false one two three four five six seven eight nine ten half quarter same
        different multiple single whole entire entirely fully partly partially mostly primarily mainly net buffer
        setback fit use used new old open general good best right left way here now just like please need want can will
        would should city town county notice click query pin marker straight free clear together combined set back
        unknown none null major minor main local current footprint"""
    )
)
# Words that are left off the end of a value's phrase: "residential land" means all that is residential.
VAGUE_ENDINGS = stems("land parcel property site area")
# Words that may trail a layer's or a place's name without changing what is meant.
LAYER_ENDINGS = stems("zone area district layer polygon overlay")
# Words for the query point that a layer may be named by all the same.
MARKERS = stems("marker pin")
# A value that starts with one of these is not what its next word says.
NEGATING = {"no", "not", "non", "semi"}
FIELD_CUES = stems("field column attribute recorded")
STREET_TYPES = stems("street road avenue drive lane boulevard parkway highway turnpike court place terrace circle way")
NAME_FIELD = re.compile(r"name|nom|street|addr|via|station|owner|label|title", re.IGNORECASE)
ID_FIELD = r"^(parcel |lot |plot )?(id|pin|apn|no|num|number|numero|ref)$|^(parcel|lot|plot)(id|no|num)?$"

# Set phrases in which "street", "block" and the like do not name a layer.
IDIOMS = re.compile(
    r"""\b(?:(?:across|over|side\ of|accross)\ (?:the\ )?(?:street|road|way)
    |(?:one|single|unbroken|contiguous|continuous|connected|solid|(?:form|make|up|as)s?\ a)\ block
    |(?:as\ the\ )?crow\ flies | real\ estate | planning\ (?:board|committee|application) | public\ (?:hearing|notice)
    |(?:by|via)\ (?:road|car|bus|train|bike|foot|transit) | mailing\ list
    |(?:along|over|on|via|using|following)\ (?:the\ )?(?:street|road)\ network | by\ streets?(?=\ distance)
    |(?:along|via|using|following)\ the\ (?:streets|roads) | (?:street|road)(?:\ network)?\ distance
    |buildings?\ (?:envelopes?|setbacks?|coverage) | floor[-\ ]area\ ratios?
    |(?:most|much|least|more|less)\ land(?!\ (?:val|assess|use|area))
    |in\ town(?![-\ ](?:own|cent|limit|hall|of\b))
    |common\ (?:boundary|border|edge|wall|side))\b""",
    re.IGNORECASE | re.VERBOSE,
)

# Only a value that says just this is meant: a lot that is "for sale" is no car dealer's.
ON_OFFER = re.compile(r"\b(?:for|on|to|at) (?:sale|rent|lease|let|hire|auction)\b", re.IGNORECASE)

ROAD_LAYER = r"road|street|center ?line|highway|\bvias?\b|\brues?\b|voirie"
LAND_USE = r"\buse|land ?use|\bluc?\b|\buso\b"
ZONING = r"zoning|^zones?\b|zone (code|type|class|district)|zonage|zoneamento"
ZONING_WORDS = "zoning, zoned, zone, zoning district, zoning designation, zoning class, zoning code, zoning category"
# What people call a layer whose name matches the pattern.
LAYER_SYNONYMS = {
    r"flood|sfha|nfhl|inond": """flood, flood zone, floodplain, flood plain, floodzone, flood hazard, flood risk,
        flood prone, flooding, flooded, floodable, fema flood, fema floodplain, special flood hazard, sfha""",
    ROAD_LAYER: "road, street, roadway, public road, public street, centerline, centreline, road network",
    ZONING: ZONING_WORDS + ", district",
    r"open ?space|\bparks?\b|green ?space|recreation": """park, open space, green space, greenspace, parkland,
        public park, public open space, recreation area, green area""",
    r"\bwater(?! ?(main|line|pipe|shed|district|meter))|hydro|waterbod": """water, water body, waterbody,
        body of water, open water, surface water, water feature, waterfront""",
    r"\blake|\bpond": "lake, pond, water, water body",
    r"river|stream|creek|brook|watercourse|waterway": "river, stream, creek, brook, watercourse, waterway",
    r"wetland|marsh|swamp": "wetland, marsh, swamp, bog, marshland",
    r"building|footprint|structure|batiment": """building, structure, building footprint, built on, built over,
        built upon, built up""",
    r"subway|metro|underground|\btube|\bmbta": """subway, metro, underground, tube, t stop, t station, the t, transit,
        rapid transit, train station, rail station, station""",
    r"(rail|train).*(station|stop)": "train station, railway station, rail station, station, transit, train stop",
    r"rail(?!.*(station|stop))": "railway, railroad, rail line, train track, track, railway line, railroad track",
    r"\bbus\b": "bus stop, transit stop, bus",
    r"school|ecole|escola": "school",
    r"hospital": "hospital, medical center",
    r"forest|wood": "forest, wood, woodland, wooded, forested",
    r"neighborhood|nhood|quartier|bairro|barrio": "neighborhood",
    r"conserv|protected|reserve": "conservation land, protected land, protected area, nature reserve",
    r"historic|heritage": "historic district, heritage area",
    r"trail|footpath": "trail, footpath, path",
    r"^block|address block": "block, city block, street block",
    r"tract": "tract, census tract",
    r"coast|shore": "coast, shore, shoreline, coastline",
}
STATION_WORDS = stems("station stop entrance")
FIELD_SYNONYMS = {
    LAND_USE: """land use, landuse, use type, type of use, use category, use class, used for,
        used as, usage, current use, property type, property class, property use, use description, use""",
    ZONING: ZONING_WORDS,
    r"value|assess|apprais": """value, assessed value, assessment, valuation, worth, valuable, assessed, valued,
        appraised value,
        property value""",
    r"price": "price, sale price, sold for",
    r"built|blt|construct": "year built, built, construction year, year of construction, constructed",
    r"owner": "owned by, owner name",
    r"addr": "address, street address",
    r"pop": "population, people, residents, inhabitants",
    r"story|floor": "story, floor",
    r"neighborhood|nhood|nbhd": "neighborhood",
    r"slope": "slope, gradient",
    r"elev": "elevation, altitude",
}
# What people call a field with this role.
ROLE_SYNONYMS = {
    FieldRole.PARCEL_ID: "parcel id, parcel number, apn",
    FieldRole.SITE_ADDRESS: "address, street address, site address, situs, situs address, property address",
    FieldRole.MAIL_ADDRESS: "mailing address, mail address, owner address, owner's address, postal address",
    FieldRole.MAIL_CITY: "mailing city, mail city, mailing town, owner city, owner's city",
    FieldRole.MAIL_STATE: "mailing state, mail state, owner state, owner's state",
    FieldRole.MAIL_POSTCODE: "mailing zip, mailing zip code, mailing postcode, owner zip",
    FieldRole.SITE_POSTCODE: "zip, zip code, postcode, postal code",
    FieldRole.OWNER: """owner, owns, owned, owned by, held by, belong to, belonging to, owner name, owner's name,
        ownership, landowner, property owner, land owner, proprietor""",
    FieldRole.CONTACT: "phone, phone number, telephone",
    FieldRole.LAND_USE: FIELD_SYNONYMS[LAND_USE] + ", use code, land use code",
    FieldRole.YEAR_BUILT: FIELD_SYNONYMS["built|blt|construct"] + ", build year, construction date, date built",
    FieldRole.SALE_DATE: "sale date, date of sale, last sale date, date sold, sale year, transfer date, purchase date",
    FieldRole.SALE_PRICE: "price, sale price, last sale price, selling price, purchase price, sale amount",
    FieldRole.LAND_VALUE: "land value, land assessment, assessed land value, value of the land, site value",
    FieldRole.BUILDING_VALUE: """building value, improvement value, building assessment, structure value,
        value of the building, value of improvements, assessed building value""",
    FieldRole.TOTAL_VALUE: FIELD_SYNONYMS["value|assess|apprais"] + ", appraisal, market value, taxable value",
    FieldRole.RECORDED_AREA: "recorded area, recorded lot size, deed area, assessor's area",
    FieldRole.BUILDING_AREA: "floor area, building area, building size, floor space, gross floor area",
    FieldRole.UNITS: "unit, dwelling unit, housing unit, unit count",
    FieldRole.STOREYS: "story, floor",
    FieldRole.POPULATION: FIELD_SYNONYMS["pop"],
}
# Where several fields have one of these roles they differ in meaning. Of any other role the first is the main one.
SEVERAL_MEANINGS = (FieldRole.BUILDING_AREA, FieldRole.UNITS, FieldRole.TOTAL_VALUE)
# A name for a layer with this role, to which `LAYER_SYNONYMS` answers.
ROLE_NAMES = {
    LayerRole.STREETS: "street",
    LayerRole.RAIL: "rail",
    LayerRole.WETLANDS: "wetland",
    LayerRole.FLOOD: "flood",
    LayerRole.ZONING: "zoning",
    LayerRole.BUILDINGS: "building",
    LayerRole.SCHOOLS: "school",
}
# The network sees these words themselves, and may write one of the symbols for them in place of pointing at them.
SPOKEN = {
    **dict.fromkeys(["owner", "owners", "own", "owns", "owned", "ownership", "landowner", "landowners"], ("owner",)),
    **dict.fromkeys(["owned by", "held by", "belong to", "belongs to", "belonging to"], ("owner",)),
    **dict.fromkeys(["property owner", "property owners", "land owner", "land owners"], ("owner",)),
    **dict.fromkeys(["built", "constructed"], ("year_built",)),
    **dict.fromkeys(["sold", "sold for", "acquired", "purchased", "sale"], ("sale_date", "sale_price")),
    **dict.fromkeys(["elevation", "elevations", "altitude"], ("elevation",)),
    **dict.fromkeys(["slope", "slopes", "gradient"], ("slope",)),
    **dict.fromkeys(["cost", "costs"], ("money", "sale_price")),
}
USUAL_WORDS = {"acquired": "sold", "purchased": "sold", "constructed": "built"}
LEAST, MOST = ("minimum", "min", "required"), ("maximum", "max", "allowed", "permitted", "allowable")
UNIT_ENDINGS = stems("sqft sf sqm ft feet m pct percent acre ac ha")
QUALIFIERS = {"residential", "commercial"}
ABBREVIATED = {
    "est": "estimated", "ht": "height", "hgt": "height", "cov": "coverage", "front": "frontage", "amt": "amount",
    "bed": "bedroom", "bath": "bathroom", "res": "residential", "com": "commercial", "tot": "total", "dt": "date",
    "bld": "building", "avg": "average", "hh": "household", "inc": "income", "cond": "condition",
}  # fmt: skip
# What people call a category whose value holds the word.
VALUE_SYNONYMS = {
    "vacant": "empty, undeveloped, unimproved",
    "apartment": "flat",
    "retail": "shop, store",
    "agricultural": "farm, farmland, farming, agriculture",
    "industrial": "industry",
    "municipal": "city owned, town owned",
    "singlefamily": "single family",
    "multifamily": "multi family",
}
# Nouns that add nothing after a category: "single-family homes".
VALUE_ENDINGS = stems("home house dwelling residence building housing use")
