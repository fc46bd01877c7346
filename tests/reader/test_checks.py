"""The checks on a reading, and the pieces that long questions are read in."""

import pytest

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo, NamedParcel
from geovec.query.reader.clauses import read_apart, talk_in
from geovec.query.reader.coverage import Tagged, first_dropped
from geovec.query.reader.network.beam_search import Program
from geovec.query.reader.network.grammar import parse
from geovec.query.reader.readings import without_unknowns
from geovec.query.reader.sense import nonsense
from geovec.query.reader.twins import pooled

AREA = q.Shape(name="area")
A = q.Features(source="selection", letters=("A",))


def area(op, value, unit):
    return q.Compare(measure=AREA, op=op, value=q.Quantity(value=value, unit=unit))


def screen(*conditions):
    return q.Query(subject=q.Features(where=conditions))


def use(value):
    return q.FieldIs(field="land_use", values=(value,))


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        (screen(area(">", 1, "ha"), area("<", 2, "acre")), "exclude each other"),
        (screen(use("Church"), use("Vacant Industrial")), "exclude each other"),
        (screen(use("Church"), q.Not(condition=use("Church"))), "exclude each other"),
        (q.Query(subject=A, output=q.Values(measures=(q.Distance(to=A),))), "against itself"),
        (q.Query(subject=A.model_copy(update={"rank": q.Rank(by=AREA, order="ascending")})), "single parcel"),
    ],
)
def test_a_query_that_nobody_would_ask_is_refused(town, query, fault):
    assert fault in nonsense(query, town)


def test_a_year_is_never_set_against_a_day():
    lots = LayerInfo(name="lots", kind="polygon", fields=[FieldInfo(name="YR_BUILT", kind="number")])
    built = q.Compare(measure=q.FieldValue(field="YR_BUILT"), op="<", value=q.Quantity(value=19000101))
    assert "year" in nonsense(screen(built), Catalogue(parcels="lots", layers=[lots]))


def test_a_narrow_range_in_two_units_makes_sense(town):
    assert nonsense(screen(area(">", 2, "acre"), area("<", 1, "ha"), use("Church")), town) is None


def test_a_word_that_asks_for_something_must_be_explained(find):
    tagged = [Tagged(one, 0, 0, 0, "missing") for one in find("the largest lot and the smallest")]
    assert first_dropped(("list", "parcels", "highest", "area", "single"), tagged).text == "smallest"


def test_a_negation_that_turns_a_comparison_is_not_a_dropped_one(find):
    tagged = [Tagged(one, 0, 0, 0, "missing") for one in find("lots not less than 2 ha")]
    assert first_dropped(("list", "parcels", "at_least", "area", 4, "end"), tagged) is None
    assert first_dropped(("list", "parcels", "less", "area", 4, "end"), tagged).text == "not"


def test_one_unsure_amount_keeps_its_sentence_from_being_talk(find):
    mentions = find("we have to keep it all under 2 ha thanks")

    def talk(of_amount):
        return talk_in([Tagged(one, of_amount if one.kind else 0.99, 0, 0, "missing") for one in mentions])

    assert (talk(0.99), talk(0.7)) == ([mentions], [])


def test_a_parcel_named_only_in_talk_is_not_swapped_for_the_selection(find, town):
    about = town.model_copy(update={"named": [NamedParcel(words="9 Garden St", fields={"PIN": ["K_12_345"]})]})
    mentions = find("We live at 9 Garden St. How big is it", about)
    tagged = [Tagged(one, float(at < 5), 0, 0, "missing") for at, one in enumerate(mentions)]
    assert talk_in(tagged) == []
    assert first_dropped(("values", "selection", "end", "area", "end"), tagged).text == "9 Garden St"


def test_wholly_inside_is_never_read_as_overlapping(find):
    tagged = [Tagged(one, 0, 0, 0, "missing") for one in find("lots wholly inside parks")]
    assert first_dropped(("list", "parcels", "in", 3, "end"), tagged).text == "wholly"
    assert first_dropped(("list", "parcels", "inside", 3, "end"), tagged) is None


def test_an_unknown_condition_goes_whole_and_an_empty_question_is_not_offered():
    steps = ["list", "parcels", "corner_lot", "or", "unknown", "borders", "selection", "end"]
    assert without_unknowns(parse(steps, [])) == parse(["list", "parcels", "corner_lot", "end"], [])
    assert without_unknowns(parse(["list", "parcels", "not", "unknown", "end"], [])) is None


def test_twins_pool_their_odds_only_for_a_single_parcel(find):
    def programs(subject):
        tally = ("values", subject, "end", "tally_borders", "parcels", "end")
        return [Program(0.5, tally), Program(0.4, ("count", "parcels", "borders", subject, "end", "end"))]

    assert pooled(programs(0), find("B")) == [Program(0.9, programs(0)[0].steps)]
    assert pooled(programs("selection"), []) == programs("selection")


def test_the_items_of_a_list_are_read_one_at_a_time(reader, find):
    mentions = find("Count the lots that are: over 2 ha; not in a park; within 90 m of a school")
    program = read_apart(mentions, lambda some: reader.interpret(some)[1][0])
    words = [step if isinstance(step, str) else mentions[step].text for step in program.steps]
    assert " ".join(words) == "count parcels more area 2 ha not in park at_most distance school 90 m end end"
