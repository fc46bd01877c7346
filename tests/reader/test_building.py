"""Programs become queries, with no network in between."""

import re

import pytest

from geovec.query import schema as q
from geovec.query.askback import UnclearError
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.building.builder import build
from geovec.query.reader.building.floods import hazard_zones, with_own_zones
from geovec.query.reader.building.parts import Parts
from geovec.query.reader.building.resolver import Resolver
from geovec.query.reader.mentions.words import tidy
from geovec.query.reader.network.grammar import parse

SELECTION = q.Features(source="selection")


def letters(names):
    return q.Features(source="selection", letters=tuple(names))


@pytest.fixture
def built(find, town):
    def built(question, program, previous=None, **changes):
        """`#2` in the program points at the question's third placeholder."""
        catalogue = town.model_copy(update=changes)
        mentions = find(question, catalogue)
        places = [at for at, each in enumerate(mentions) if each.kind]
        steps = [symbol or places[int(place)] for place, symbol in re.findall(r"#(\d)|(\w+)", program)]
        return build(parse(steps, mentions), Parts(Resolver(tidy(question), mentions, catalogue), previous))

    return built


def test_beyond_either_means_beyond_each(built):
    near = built("90 m schools or parks", "list parcels at_most distance either #1 #2 #0 end").subject.where
    far = built("90 m schools or parks", "list parcels more distance either #1 #2 #0 end").subject.where
    assert [type(each) for each in near] == [q.AnyOf]
    assert [(each.op, each.measure.to.layer) for each in far] == [(">", "schools"), (">", "open_space")]


def test_a_negated_comparison_keeps_its_limit_on_the_right_side(built):
    (condition,) = built("2 ha", "list parcels not more area #0 end").subject.where
    assert condition.op == "<="


@pytest.mark.parametrize(
    ("question", "program", "relation"),
    [
        ("B C", "check #0 end in #1 end", "inside"),
        ("B", "check point end in #0 end", "inside"),
        ("B parks", "check #0 end in #1 end", "overlaps"),
        ("B Garden St", "check #0 end in #1 end", "fronts"),
        ("B parks", "check #0 end contains #1 end", "overlaps"),
        ("B schools", "check #0 end contains #1 end", "contains"),
    ],
)
def test_a_relations_word_depends_on_what_it_relates(built, question, program, relation):
    assert built(question, program).output.conditions[0].relation == relation


def test_no_subject_means_the_selection_only_if_that_offers_a_choice(built):
    program = "list unspecified highest area single"
    assert built("largest", program).subject.source == "selection"
    assert built("largest", program, selection=["lots"]).subject.source == "layer"
    assert built("nearest", "list unspecified lowest distance selection single").subject.source == "layer"


def test_the_anchor_is_not_its_own_candidate(built):
    query = built("B C D to C", "list letters #0 #1 #2 end lowest distance #3 single")
    assert query.subject.letters == ("B", "D")


def test_a_layer_is_looked_up_by_its_label_or_else_listed(built):
    program = "values selection end lookup #0 end"
    assert built("zoning", program).output.measures == (q.FieldValue(field="ZONE", layer="zoning"),)
    blocks = q.Features(layer="blocks", where=(q.Related(relation="overlaps", to=SELECTION),))
    assert built("block", program) == q.Query(subject=blocks)


def test_a_name_that_holds_its_layers_word_belongs_to_that_layer(built):
    assert built("Ivel School", "list #0 end").subject.layer == "schools"


@pytest.mark.parametrize(
    ("question", "program", "said", "choices"),
    [
        ("in the floodplain", "list parcels in #0 end", "flood_100yr or flood_500yr", 2),
        ("on Tarrow", "list parcels in #0 end", "Tarrow Rd or Tarrow Ct", 2),
        ("within 300", "list parcels at_most distance selection #0 end", '"300" has no unit', 2),
        ("zoned", "list parcels in #0 end", "match no value in zoning", 0),
        ("apart", "values one end distance other end", "Select two", 0),
        ("usable", "values selection end net_area end end", "what to leave out", 0),
        ("2.5", "list parcels highest area #0", "whole number", 0),
        ("500 ft", "change #0", "no earlier answer", 0),
    ],
)
def test_what_is_missing_is_asked_for(built, question, program, said, choices):
    with pytest.raises(UnclearError, match=said) as raised:
        built(question, program)
    assert len(raised.value.ask_back.choices) == choices


def test_abutters_are_asked_for_by_rule(built):
    asked = built("abutters", "list parcels abutters selection end")
    assert "Which rule" in asked.text
    assert len({choice.query for choice in asked.choices}) == len({choice.keep for choice in asked.choices}) > 2


def test_an_offered_wording_settles_the_doubt(built):
    with pytest.raises(UnclearError) as raised:
        built("in the floodplain", "list parcels in #0 end")
    settled = [built(choice.question, "list parcels in #0 end") for choice in raised.value.ask_back.choices]
    assert [query.subject.where[0].to.layer for query in settled] == ["flood_100yr", "flood_500yr"]


def test_follow_ups_edit_the_last_query(built):
    screen = "list parcels at_most distance #1 #0 more area #2 end"
    first = built("300 ft of B over 2 ha", screen)
    for words, edit, whole in [("500 ft", "change #0", "500 ft of B"), ("C", "retarget #0", "300 ft of C")]:
        expected = built(f"{whole} over 2 ha", screen).model_copy(update={"before": first.subject})
        assert built(words, edit, first) == expected
    assert built("how many", "count previous end end", first) == q.Query(subject=first.subject, output=q.Count())
    assert built("C", "explain previous end #0", first).output == q.Explain(features=letters("C"))
    with pytest.raises(UnclearError, match="several amounts"):
        built("7", "change #0", first)


def test_narrowing_a_top_five_does_not_rank_again(built):
    first = built("5", "list parcels highest area #0")
    assert built("vacant", "list previous in #0 end", first).subject.of == first.subject


def test_which_parcels_searches_the_layer_unless_a_word_points_at_the_selection(built):
    program = "list selection in #0 end"
    assert built("which lots are vacant", program).subject.source == "layer"
    assert built("which of these lots are vacant", program).subject.source == "selection"


def test_it_is_the_parcel_just_named(built):
    query = built("lots that border B or face it", "list parcels or borders #0 across selection end")
    assert {each.to for each in query.subject.where[0].conditions} == {letters("B")}


def test_with_no_subject_a_search_and_a_selection_are_both_offered(built):
    search, program = built("vacant", "list parcels in #0 end"), "list unspecified highest area single"
    assert built("the largest", program, search, selection=[]).subject.of == search.subject
    with pytest.raises(UnclearError) as raised:
        built("the largest", program, search)
    assert [choice.query.subject.source for choice in raised.value.ask_back.choices] == ["selection", "result"]


def test_a_bare_number_borrows_a_unit_unless_it_counts_something(built):
    program = "list parcels more width #0 less width #1 end"
    assert built("over 20 m but under 50", program).subject.where[1].value == q.Quantity(value=50, unit="m")
    with pytest.raises(UnclearError, match="no unit"):
        built("over 20 m but under 50 paces", program)


def test_a_choice_of_categories_is_answered_with_the_category(built):
    query = built("is B vacant or developable", "check #0 end in #1 end")
    assert query.output == q.Values(measures=(q.FieldValue(field="land_use"),))


def test_a_letter_can_be_left_out_of_the_selection(built):
    assert built("apart from B", "list selection not equals #0 highest area single").subject.letters == ("A", "C", "D")


def test_a_share_of_land_in_a_zone_counts_only_the_land_in_it(built):
    output = built("parks", "share_by_area parcels end in #0 end").output
    assert output == q.Summary(statistic="total", measure=q.Overlap(to=q.Features(layer="open_space"), form="share"))


def test_several_figures_share_one_subject_and_one_grouping(built):
    query = built("AssessedValue by land use", "figures parcels end count mean #0 median #0 end #1")
    outputs = [one.output for one in query.each()]
    assert [getattr(one, "statistic", one.kind) for one in outputs] == ["count", "mean", "median"]
    assert {one.by for one in outputs} == {q.FieldValue(field="land_use")}


@pytest.mark.parametrize(
    ("question", "program", "zones"),
    [
        ("in the floodplain", "list parcels in #0 end", [("A", "AE")]),
        ("floodplain which has AE", "list parcels in where #0 in #1 end end", [("AE",)]),
    ],
)
def test_the_flood_zone_leaves_out_the_dry_land_of_femas_map(find, question, program, zones):
    field = FieldInfo(name="FLD_ZONE", values={"A": 2, "AE": 5, "X": 40}, distinct=3)
    layers = [LayerInfo(name="lots", kind="polygon"), LayerInfo(name="NFHL", kind="polygon", fields=[field])]
    catalogue = Catalogue(parcels="lots", layers=layers)
    mentions = find(question, catalogue)
    places = [at for at, each in enumerate(mentions) if each.kind]
    steps = [symbol or places[int(place)] for place, symbol in re.findall(r"#(\d)|(\w+)", program)]
    query = build(parse(steps, mentions), Parts(Resolver(question, mentions, catalogue), None))
    assert [one.values for one in query.subject.where[0].to.where] == zones


def test_letters_after_a_plural_are_a_range_unless_they_are_two_ends(find):
    assert [one.letters for one in find("Of lots A to D, the widest") if one.letters] == [("A", "B", "C", "D")]
    assert [one.letters for one in find("distance from lots A to D") if one.letters] == [("A",), ("D",)]


@pytest.mark.parametrize(("question", "layer"), [("beside a school", "schools"), ("beside an R-2 lot", "zoning")])
def test_next_door_to_a_point_or_a_zones_lot_is_next_door_to_that_lot(built, find, question, layer):
    last = sum(bool(one.kind) for one in find(question)) - 1
    (beside,) = built(question, f"list parcels borders #{last} end").subject.where
    assert (beside.relation, beside.to.layer, beside.to.where[0].to.layer) == ("borders", None, layer)


def test_a_seller_is_not_the_owner(built):
    lots = LayerInfo(name="lots", kind="polygon", fields=[FieldInfo(name="GRANTOR")])
    with pytest.raises(UnclearError, match="owners"):
        built("who has B", "values #0 end owner end", layers=Catalogue(parcels="lots", layers=[lots]).layers)


@pytest.mark.parametrize(("field", "kept"), [("STUDY", True), ("FLD_ZONE", False), ("ZONE_SUBTY", False)])
def test_only_a_test_of_zones_takes_the_place_of_the_hazard_zones(field, kept):
    zones = FieldInfo(name="FLD_ZONE", values={"A": 2, "AE": 5, "X": 40}, distinct=3)
    layers = [LayerInfo(name="lots", kind="polygon"), LayerInfo(name="NFHL", kind="polygon", fields=[zones])]
    layer = Catalogue(parcels="lots", layers=layers).layer("NFHL")
    (usual,), own = hazard_zones(layer, "floodplain"), q.FieldIs(field=field, values=("X",))
    assert with_own_zones([usual, own], layer) == ([usual, own] if kept else [own])
