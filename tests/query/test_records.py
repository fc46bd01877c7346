"""Owners, dates, unknowns, related tables and breakdowns, on a small roll whose answers can be worked out by eye."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geovec.query import schema as q
from geovec.rules.joins import Join

OWNER, VALUE, BUILT = (q.FieldValue(field=name) for name in ("OWNER1", "LAND_VAL", "YEAR_BUILT"))
SOLD = q.DateValue(field="LS_DATE")


def row_of_lots(count):
    return [(20 * n, 0, 20 * n + 20, 30) for n in range(count)]


@pytest.fixture(scope="module")
def ask(ground):
    lots = ground.layer(
        "lots",
        row_of_lots(6),
        PIN=["01-1", "01-2", "01-3", "01-4", "01-5", "01-5"],
        OWNER1=["Ash, Ida", "IDA ASH", "", "", "Elm Trust", "Elm Trust"],
        LAND_VAL=["$84,500", "$10,000", "$0", "", "$5,500", "$5,500"],
        YEAR_BUILT=[1920, 0, 1985, -9999, 2001, 2001],
        LS_DATE=["20211231", "20220101", "", "20190101", "20181231", "20181231"],
    )
    permits = ground.table("permits", Join("PIN", "lots", "PIN"), PIN=["01 1", "01-1", "01-4"], fee=[10, 500, 70])
    zoning = ground.layer("zoning", [(-5, -5, 30, 40), (30, -5, 130, 40)], zone=["R1", "B2"])
    rules = ground.table("rules", Join("zone", "zoning", "zone"), zone=["R1", "B2"], MIN_LOT_SQM=[500, 700])
    return ground.asker(lots, permits, zoning, rules)


@pytest.mark.parametrize(
    ("op", "year", "found"), [(">", 2021, [2]), (">=", 2021, [1, 2]), ("<", 2019, [5, 6]), ("=", 2019, [4])]
)
def test_a_year_is_all_its_days(ask, w, op, year, found):
    assert sorted(ask(w.parcels(w.compare(SOLD, op, year))).features) == found


def test_a_year_of_nought_is_unknown_and_a_price_of_nought_is_not(ask, w):
    old = ask(w.parcels(w.compare(BUILT, "<", 1950)))
    assert old.features == [1]
    assert any("2 " in note for note in old.notes)
    assert ask(w.parcels(w.compare(VALUE, "<", 1000))).features == [3]
    assert ask(w.parcels(), q.Summary(statistic="mean", measure=BUILT)).value == pytest.approx((1920 + 1985 + 2001) / 3)


def test_a_parcel_on_two_rows_counts_once_in_a_total(ask, w):
    assert ask(w.parcels(), q.Summary(statistic="total", measure=VALUE)).value == 100_000
    assert ask(w.parcels(), q.Count()).value == 5


def test_the_same_owner_ignores_case_and_order_and_an_empty_name_matches_nothing(ask, w):
    same = w.parcels(q.SameAs(measure=OWNER, to=w.a))
    assert ask(same, select=[1]).features == [2]
    assert ask(same, select=[3]).features == []
    assert ask(w.parcels(), q.Distinct(measure=OWNER)).value == 2


def test_a_parcel_meets_a_condition_if_any_of_its_rows_does(ask, w):
    fee = q.FieldValue(field="fee")
    assert ask(w.parcels(w.compare(q.RecordValue(table="permits", measure=fee), ">", 100))).features == [1]
    assert ask(w.parcels(q.Linked(to=w.layer("permits")))).features == [1, 4]
    total = q.Aggregate(to=w.layer("permits"), relation="linked", measure=fee)
    assert ask(w.a, w.values(total), select=[1]).value == 510


def test_a_lot_is_set_against_its_own_districts_rule(ask, w):
    least = q.RecordValue(table="rules", measure=q.FieldValue(field="MIN_LOT_SQM", unit="m2"))
    under = ask(w.parcels(q.Compare(measure=w.area, op="<", value=least)))
    assert {3, 4} <= set(under.features) <= {2, 3, 4}  # Lot 2 lies half in each district.


def test_area_by_zone_splits_a_parcel_among_its_zones(ask, w):
    by_zone = q.Summary(statistic="total", measure=w.area, by=q.FieldValue(field="zone", layer="zoning"))
    assert {row[0]: row[-1] for row in ask(w.parcels(), by_zone).table.rows} == pytest.approx(
        {"R1": 900, "B2": 2700}, rel=1e-3
    )


def test_groups_are_filtered_by_their_totals(ask, w):
    rich = q.Having(op=">", value=q.Quantity(value=90_000))
    answer = ask(w.parcels(), q.Summary(statistic="total", measure=VALUE, by=OWNER, having=rich))
    assert [row[-1] for row in answer.table.rows] == [94_500]
    assert answer.features == [1, 2]


def test_a_ratio_is_per_square_metre_and_unknown_with_nothing_below(ask, w):
    per_area = q.Arithmetic(op="over", left=VALUE, right=w.area)
    assert ask(w.a, w.values(per_area), select=[1]).value == pytest.approx(84_500 / 600, rel=1e-3)
    per_dollar = q.Arithmetic(op="over", left=BUILT, right=VALUE)
    assert sorted(ask(w.parcels(w.compare(per_dollar, ">", 0))).features) == [1, 5, 6]


def test_day_or_month_first_is_settled_by_the_column_or_asked(ground, w):
    def march(dates):
        lots = ground.layer("lots", row_of_lots(2), LS_DATE=dates)
        return ground.asker(lots)(w.parcels(w.compare(SOLD, "=", 202003)))

    assert march(["03/04/2020", "04/13/2020"]).features == [1]
    assert march(["03/04/2020", "13/03/2020"]).features == [2]
    assert len(march(["03/04/2020", "04/03/2020"]).choices) == 2


@settings(max_examples=25, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([None, 0, -9999, 1900, 1950, 2000]), min_size=1, max_size=6),
    st.sampled_from(["<", "<=", "=", ">=", ">"]),
    st.booleans(),
)
def test_an_unknown_meets_neither_a_comparison_nor_its_negation(ground, w, years, op, nested):
    years = [*years, 1950]
    ask = ground.asker(ground.layer("lots", row_of_lots(len(years)), YEAR_BUILT=years))
    test = w.compare(BUILT, op, 1950)
    if nested:
        test = q.AllOf(conditions=(test, w.compare(w.area, ">", 1, "m2")))
    met, unmet = (ask(w.parcels(one)).features for one in (test, q.Not(condition=test)))
    assert sorted(met + unmet) == [at + 1 for at in np.flatnonzero([(year or 0) > 0 for year in years])]


def test_a_row_has_the_fields_and_the_zone_of_its_parcel(ask, w):
    permits, zone = w.layer("permits"), q.ParcelValue(measure=q.FieldValue(field="zone", layer="zoning"))
    listed = ask(permits, w.values(q.ParcelValue(measure=BUILT), q.ParcelValue(measure=OWNER)))
    assert [row[-2:] for row in listed.table.rows][:2] == [[1920, "Ash, Ida"]] * 2
    fees = ask(permits, q.Summary(statistic="total", measure=q.FieldValue(field="fee"), by=zone))
    assert fees.table.rows == [["R1", 2, 510], ["B2", 1, 70]]
    twice = ask(permits, q.Summary(statistic="total", measure=q.ParcelValue(measure=VALUE)))
    assert "once for each of its rows" in twice.text
