"""What code recognises in a question before the network sees it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geovec.query.catalogue import Term
from geovec.query.reader.mentions.mention import BINDING, Kind, placeholder_form


@pytest.mark.parametrize(
    ("written", "amounts"),
    [
        ("1,500 ft", [(1500, "ft")]),
        ("300'", [(300, "ft")]),
        ("a 300-foot radius", [(300, "ft")]),
        ("half an acre", [(0.5, "acre")]),
        ("an acre and a half", [(1.5, "acre")]),
        ("one and a half hectares", [(1.5, "ha")]),
        ("1½ acres", [(1.5, "acre")]),
        ("a quarter-mile", [(0.25, "mi")]),
        ("three quarters of a mile", [(0.75, "mi")]),
        ("two hundred and fifty metres", [(250, "m")]),
        ("twenty-five yards", [(25, "yd")]),
        ("10k sq. ft.", [(10_000, "ft2")]),
        ("500m²", [(500, "m2")]),
        ("500 m2", [(500, "m2")]),
        ("1,5 ha", [(1.5, "ha")]),
        ("2 500 square meters", [(2500, "m2")]),
        (".5 km", [(0.5, "km")]),
        ("2 acers", [(2, "acre")]),
        ("$1.2m", [(1_200_000, None)]),
        ("over half", [(50, "percent")]),
        ("30 per cent", [(30, "percent")]),
        ("between 1 and 3 acres", [(1, "acre"), (3, "acre")]),
        ("5-10k sq ft", [(5000, "ft2"), (10_000, "ft2")]),
        ("20x30m", [(20, "m"), (30, "m")]),
        ("top 5 and 2 acres", [(5, None), (2, "acre")]),
        ("an acre and a quarter mile", [(1, "acre"), (0.25, "mi")]),
        ("below -5", [(-5, None)]),
        ("5 -10 ha", [(5, "ha"), (10, "ha")]),
        ("the third largest", []),
    ],
)
def test_amounts_as_people_write_them(find, written, amounts):
    assert [(each.quantity.value, each.quantity.unit) for each in find(written) if each.quantity] == amounts


@pytest.mark.parametrize(
    ("written", "layer", "field", "values"),
    [
        ("developable", "lots", "land_use", {"Developable Land"}),
        ("undevelopable", "lots", "land_use", {"Undevelopable Land"}),
        ("vacant land", "lots", "land_use", {"Vacant Industrial", "Vacant Residential"}),
        ("empty", "lots", "land_use", {"Vacant Industrial", "Vacant Residential"}),
        ("2 family homes", "lots", "land_use", {"Two-Family Residential"}),
        ("industrial vacant", "lots", "land_use", {"Vacant Industrial"}),
        ("churches", "lots", "land_use", {"Church"}),
        ("use code 101", "lots", "use_code", {"101"}),
        ("SEWERED is yes", "lots", "SEWERED", {"Y"}),
        ("k_12_345", "lots", "PIN", {"K_12_345"}),
        ("assessed value", "lots", "AssessedValue", set()),
        ("the ACRES field", "lots", "ACRES", set()),
        ("zoned GB", "zoning", "ZONE", {"GB"}),
        ("the gb1 district", "zoning", "ZONE", {"GB-1"}),
        ("zoned M2", "zoning", "ZONE", {"M-2"}),
        ("GB, M-2 or R-2", "zoning", "ZONE", {"GB", "M-2", "R-2"}),
        ("the 100-year flood zone", "flood_100yr", None, set()),
        ("the 500 yr floodplain", "flood_500yr", None, set()),
        ("flood zone AE", "flood_100yr", "fld_zone", {"AE"}),
        ("garden street", "centerlines", "name", {"Garden St"}),
        ("Penn Ave", "centerlines", "name", {"Pennsylvania Ave"}),
        ("rue de l'eglise", "centerlines", "name", {"Rue de l'Église"}),
        ("Pensylvania Avenue", "centerlines", "name", {"Pennsylvania Ave"}),
        ("roads", "centerlines", None, set()),
        ("parks", "open_space", None, set()),
        ("the scool", "schools", None, set()),
        ("metro stop", "subway_stations", None, set()),
    ],
)
def test_names_in_the_askers_words(find, written, layer, field, values):
    (mention,) = [each for each in find(written) if each.kind in BINDING]
    best = mention.referents[0]
    assert (best.layer, best.field, set(best.values)) == (layer, field, values)


@pytest.mark.parametrize(
    ("written", "form"),
    [
        ("Which is closer to C, A or B?", "which is closer to [letter] [letter] or [letter]"),
        ("is parcelA inside b", "is parcel [letter] inside [letter]"),
        ("Is A N of B?", "is [letter] north of [letter]"),
        ("A through D", "[letter]"),
        ("I'm in a garden", "i m in a garden"),
        ("small lots under 101", "small parcels under [number]"),
        ("across the street", "across the street"),
        ("do they form one block", "do they form one block"),
        ("zoned GB-3", "[layer] gb [number]"),
        ("Garden Road", "garden [layer]"),
        ("land use isn't vacant", "is not [value]"),
        ("which lots are vacant", "which parcels are [value]"),
        ("whats the permiter", "what is the perimeter"),
    ],
)
def test_everyday_words_stay_words(find, written, form):
    assert placeholder_form(find(written)) == form


def test_a_lower_case_a_is_left_to_the_network(find):
    assert [each.kind for each in find("is a bigger than b") if each.letters] == [Kind.MAYBE_LETTER, Kind.LETTER]


def test_a_layers_name_before_its_selected_feature_is_a_noun(find, town):
    mixed = town.model_copy(update={"selection": ["lots", "blocks"]})
    assert placeholder_form(find("is lot A in block B", mixed)) == "is parcel [letter] in parcel [letter]"


def test_a_kept_term_goes_before_the_catalogues_own_words(find, town):
    term = Term(word="vacant", layer="lots", field="use_code", values=["130"])
    (mention,) = find("vacant", town.model_copy(update={"terms": [term]}))
    assert (mention.referents[0].field, mention.referents[0].values) == ("use_code", ("130",))


PIECES = [
    "A",
    "a",
    "1",
    "0",
    "1,000",
    "/",
    "-",
    ",",
    "'",
    "half",
    "and",
    "of",
    "m",
    "acre",
    "zoned",
    "GB",
    "or",
    "k",
    "é٣",
]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES, " ", " ", " "]) | st.text(max_size=2), max_size=14))
def test_any_text_gives_mentions_in_order(find, pieces):
    edges = [edge for mention in find("".join(pieces)) for edge in (mention.start, mention.end)]
    assert edges == sorted(edges)


def test_a_value_with_combining_marks_does_not_stop_other_names_being_found(find, town):
    streets = town.layer("centerlines").model_copy(deep=True)
    streets.fields[0].values["महात्मा मार्ग"] = 3
    *_, named = find("lots on Garden St", town.model_copy(update={"layers": [town.layers[0], streets]}))
    assert named.referents[0].values == ("Garden St",)
