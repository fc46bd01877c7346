import math

import pytest
import shapely
from pytest import approx
from shapely.affinity import rotate

from geovec.query import schema as q


def test_shape_measures(ground, w):
    lot = rotate(shapely.box(0, 0, 20, 50).difference(shapely.box(5, 5, 15, 15)), 33)
    ask = ground.asker(ground.layer("lots", [lot]))
    expected = {"area": 900, "perimeter": 180, "width": 20, "length": 50, "holes": 1, "parts": 1}
    for name, value in (expected | {"compactness": 4 * math.pi * 900 / 180**2}).items():
        assert ask(w.a, w.values(q.Shape(name=name)), [1]).value == approx(value, rel=1e-4)


def test_the_value_is_in_si_and_the_words_in_the_askers_units(town, w):
    answer = town(w.a, w.values(w.area), [4], units=("acre",))
    assert answer.value == approx(1500, rel=1e-4)
    assert answer.text == "The area of A is 0.3707 acres."
    listed = town(w.parcels(w.compare(w.area, ">", 10_000, "ft2")))
    assert listed.table.columns == ["id", "area (sq ft)"]
    assert listed.table.rows == [[4, approx(16_146, rel=1e-4)]]


def test_the_nearest_of_another_layer_is_named(town, w):
    nearest = q.Features(layer="schools", rank=q.Rank(by=q.Distance(to=w.these), order="ascending", limit=1))
    assert town(nearest, select=[1]).features == ["schools:1"]
    assert town(w.a, w.values(q.Distance(to=w.layer("schools"))), [1]).text == "A is 100 m from North."


def test_stacked_parcels_count_once(ground, w):
    ask = ground.asker(ground.layer("lots", [(0, 0, 20, 30), (0, 0, 20, 30), (10, 0, 40, 30)]))
    total = ask(w.these, q.Summary(statistic="total", measure=w.area), [1, 2, 3])
    assert total.value == approx(1200, rel=1e-4)
    assert any("stacked" in note and "A and B" in note for note in total.notes)
    assert ask(w.these, q.Summary(statistic="mean", measure=w.area), [1, 2, 3]).value == approx(700, rel=1e-4)
    assert ask(w.a, w.values(q.SharedBoundary(to=w.parcels())), [3]).value == approx(20, rel=1e-4)


def test_several_selected_parcels_are_also_taken_as_one_site(town, w):
    areas = town(w.these, w.values(w.area), [1, 4])
    assert areas.text == "The area of each: A (600 m²) and B (1,500 m²). Taken together, it is 2,100 m²."
    assert areas.value == approx(2100, rel=1e-4)
    assert town(w.these, w.values(q.Distance(to=w.layer("schools"))), [1, 5]).value == approx(70.71, rel=1e-4)


def test_too_many_pairs_are_refused_before_they_are_listed(ground, w):
    ask = ground.asker(
        ground.layer("lots", [(x, y, x + 9, y + 9) for x in range(0, 900, 10) for y in range(0, 900, 10)])
    )
    answer = ask(w.parcels(), w.values(q.Tally(to=w.parcels(), relation=w.amount(5000))))
    assert (answer.status, "too many pairs" in answer.text) == ("error", True)


def test_totals_and_counts_by_category(town, w):
    by_use = town(w.parcels(), q.Summary(statistic="total", measure=w.area, by=q.FieldValue(field="use")))
    assert by_use.value == approx(6000, rel=1e-4)
    assert by_use.table.rows[:2] == [["vacant", 3, approx(2100, rel=1e-4)], ["house", 3, approx(1800, rel=1e-4)]]
    by_zone = town(w.parcels(w.use("house", "shop")), q.Count(by=q.FieldValue(field="zone", layer="zoning")))
    assert by_zone.table.rows == [["R1", 3], ["B2", 1]]


def test_shares_by_number_by_area_and_of_land(town, w):
    assert town(w.parcels(), q.Proportion(conditions=(w.use("vacant"),))).value == 3 / 7  # One use is blank.
    assert town(w.parcels(), q.Proportion(conditions=(w.use("vacant"),), of="area")).value == approx(
        2100 / 5400, rel=1e-4
    )
    dry = q.Overlap(to=w.layer("marsh"), form="share", outside=True)
    assert town(w.a, w.values(dry), [4]).value == approx(0.4, rel=1e-3)
    assert town(w.these, q.Summary(statistic="total", measure=dry), [1, 4]).value == approx(1200 / 2100, rel=1e-3)


def test_a_split_zoned_parcel_gives_each_district(town, w):
    answer = town(w.a, w.values(q.FieldValue(field="zone", layer="zoning")), [8])
    assert answer.value == "R1"
    assert "R1 (75%) and B2 (25%)" in answer.text


def test_a_long_parcel_number_keeps_every_digit(ground, w):
    ask = ground.asker(ground.layer("lots", [(0, 0, 9, 9)], pin=[12345678901234567891]))
    assert ask(w.a, w.values(q.FieldValue(field="pin")), [1]).value == "12345678901234567891"


def test_a_missing_number_is_neither_true_nor_false(town, w):
    old = w.compare(q.FieldValue(field="built"), "<", 1940)
    assert town(w.parcels(old)).features == [1, 8]
    not_old = town(w.parcels(q.Not(condition=old)))
    assert not_old.features == [4, 6, 7]
    assert any(note.startswith("3 were left out") for note in not_old.notes)
    assert town(w.parcels(q.AnyOf(conditions=(old, w.use("vacant"))))).features == [1, 2, 3, 5, 8]
    assert town(w.a, w.check(old), [2]).status == "unclear"


def test_ranks_keep_ties_and_can_skip(town, w):
    def largest(**rank):
        return town(w.parcels(rank=q.Rank(by=w.area, order="descending", **rank)))

    assert largest(limit=2).features == [4, 3]
    assert largest(limit=1, skip=1).features == [3]
    assert len(largest(limit=3).features) == 8
    assert any("tie" in note for note in largest(limit=3).notes)
    busiest = q.Rank(by=q.Tally(to=w.parcels(), relation="borders"), order="descending", limit=1)
    assert town(w.parcels(rank=busiest)).features == [2]


def test_a_choice_among_selected_parcels_shows_the_losers_too(town, w):
    nearest = q.Features(source="selection", rank=q.Rank(by=q.Distance(to=w.a), order="ascending", limit=1))
    answer = town(nearest, select=[1, 4, 3])
    assert answer.features == [3]
    assert answer.table.rows == [[3, "C", 20, True], [4, "B", 50, False]]
    assert [gap.label for gap in answer.evidence] == ["20 m", "50 m"]


def test_ids_can_be_marked_for_a_client_to_rename(ground, w):
    ask = ground.asker(ground.layer("lots", [(0, 0, 9, 9), (9, 0, 20, 9)]), mark_ids=True)
    assert ask(w.parcels(w.related("borders", w.a)), select=[1]).text == "1 parcel borders A: parcel ⟦2⟧."


def test_a_follow_up_narrows_a_ranked_result(town, w):
    top = w.parcels(rank=q.Rank(by=w.area, order="descending", limit=2))
    assert town(q.Features(source="result", of=top, where=(w.use("vacant"),))).features == [3]


def test_a_comparison_with_another_parcel_shows_both(town, w):
    answer = town(w.a, w.check(q.Compare(measure=w.area, op="<", value=w.b)), [4, 3])
    assert answer.value is False
    assert answer.text == "No: A is not smaller than B; the area of A is 1,500 m²; the area of B is 900 m²."


def test_the_reading_keeps_negations_and_counts_the_values_taken(town, w):
    neither = q.Not(condition=q.AnyOf(conditions=(w.use("vacant", "shop"), w.related("overlaps", w.layer("marsh")))))
    answer = town(w.parcels(neither), q.Count())
    assert answer.features == [1, 6, 8]  # Lot 7 has no use, so it may be vacant.
    assert answer.reading == (
        "Count parcels that both do not have use “vacant” [3 in all] or “shop” [1 in all] and do not overlap marsh."
    )
    assert answer.categories[0].values == {"vacant": 3, "shop": 1}


def test_notes_warn_of_what_could_mislead(town, ground, w):
    def notes(*arguments, **settings):
        return " ".join(town(*arguments, **settings).notes)

    assert "edge of the data" in notes(w.parcels(w.within(25, w.a)), select=[2])
    assert "edge of the data" not in notes(w.parcels(w.within(5, w.a)), select=[2])
    assert "no more than 0.1 m: 3" in notes(w.parcels(w.within(19.95, w.a)), select=[1]).replace("parcel ", "")
    assert "No feature of 'lots' has use “farm”" in notes(w.parcels(w.use("farm")))
    ask = ground.asker(ground.layer("lots", [(0, 0, 20, 30), (30, 0, 50, 30.1)]))
    assert "near tie" in ask(w.parcels(rank=q.Rank(by=w.area, order="descending", limit=1))).notes[0]


def test_an_exclusion_on_a_thin_overlap_offers_mostly_in(town, w):
    answer = town(w.parcels(w.use("vacant", "shop"), q.Not(condition=w.related("overlaps", w.layer("marsh")))))
    assert answer.features == [2, 5]
    assert "under 2%: parcel 3" in answer.notes[answer.note_codes.index("thin_overlap")]
    assert town(answer.choices[0].query.subject).features == [2, 3, 5]


def test_evidence_is_drawn_where_the_measure_was_taken(town, ground, w):
    (gap,) = town(w.a, w.values(q.Distance(to=w.b)), [1, 4]).evidence
    assert (gap.kind, gap.label) == ("gap", "50 m")
    assert ground.geod.geometry_length(shapely.from_wkt(gap.wkt)) == approx(50, rel=1e-3)
    (arrow,) = town(w.a, w.values(q.Direction(to=w.b)), [5, 2]).evidence
    assert shapely.get_coordinates(shapely.from_wkt(arrow.wkt)) == approx(
        ground.degrees([(30, 15), (30, 45)]), abs=1e-7
    )
    (radius,) = town(w.parcels(w.within(10, w.point)), point=(20, 30)).evidence
    assert abs(ground.geod.geometry_area_perimeter(shapely.from_wkt(radius.wkt))[0]) == approx(math.pi * 100, rel=0.01)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (lambda w: w.within(5, q.Features(source="selection", letters=("C",))), "no parcel C"),
        (lambda w: w.within(5, w.point), "no query point"),
        (lambda w: w.within(5, w.layer("bus stops")), "no layer 'bus stops'"),
        (lambda w: w.compare(q.FieldValue(field="slope"), "<", 5), "no field slope"),
        (lambda w: w.compare(q.FieldValue(field="use"), "<", 5), "holds text"),
        (lambda w: w.compare(q.FieldValue(field="built"), "<", 5, "acre"), "unit of the field"),
        (lambda w: w.compare(w.area, "<", 5), "no unit"),
        (lambda w: w.compare(w.area, "<", 5, "ft"), "not measured in ft"),
        (lambda w: w.within(1e300, w.a), "too large"),
        (lambda w: w.compare(q.NetArea(setback=w.amount(101, "km")), ">", 0), "100 km at most"),
        (lambda w: w.within(-5, w.a), "negative"),
        (lambda w: w.compare(q.Overlap(to=w.layer("streets")), ">", 5, "m2"), "no area"),
    ],
)
def test_one_condition_that_cannot_be_checked_stops_the_answer(town, w, condition, cause):
    answer = town(w.parcels(w.use("house"), condition(w)), select=[1, 2])
    assert (answer.status, answer.features) == ("unclear", [])
    assert cause in answer.text


def test_a_condition_is_a_column_a_key_or_a_share_of_each_group(town, w):
    vacant, zone = q.Whether(condition=w.use("vacant")), q.FieldValue(field="zone", layer="zoning")
    assert town(w.a, w.values(vacant), [1]).text == "A does not have use “vacant”."
    assert [row[-1] or None for row in town(w.these, w.values(vacant), [1, 2, 7]).table.rows] == ["no", "yes", None]
    assert town(w.parcels(), q.Count(by=vacant)).table.rows == [["no", 4], ["yes", 3], ["(none)", 1]]
    shares = town(
        w.parcels(), q.Summary(statistic="mean", measure=vacant.model_copy(update={"form": "share"}), by=zone)
    )
    assert shares.value == approx(3 / 7)
    assert shares.text.startswith("The share that have use “vacant” is 42.9%")
    assert {row[0]: row[-1] for row in shares.table.rows} == {"R1": approx(50), "B2": 0}


def test_a_share_of_a_fields_total(ground, w):
    boxes = [(x, 0, x + 10, 10) for x in (0, 10, 20, 30)]
    ask = ground.asker(ground.layer("lots", boxes, use=["shop", "house", "house", "barn"], tax=[600, 300, 100, None]))
    shares = [
        ask(w.parcels(), q.Proportion(conditions=(w.use(use),), of=q.FieldValue(field="tax")))
        for use in ("house", "barn", "mill")
    ]
    assert [one.value for one in shares] == [approx(0.4), 0, 0]
    assert "by total tax (400 of 1000)" in shares[0].text


def test_the_share_of_a_lot_within_a_distance(town, w):
    band = q.Region(features=w.layer("streets"), buffer=w.amount(12))
    assert town(w.a, w.values(q.Part(name="share", inside=(band,))), [3]).value == approx(6 / 30, rel=1e-3)
