"""The shipped reader, on a catalogue that it never saw."""

from itertools import permutations

import pytest

from geovec.query import schema as q
from geovec.query.askback import AskBack
from geovec.query.reader.coverage import Tagged, first_dropped
from geovec.query.reader.network.weights import SHIPPED

POINT = q.Features(source="point")
AREA = q.Shape(name="area")


def letters(*names):
    return q.Features(source="selection", letters=names)


def best(candidates, by, order):
    return q.Query(subject=letters(*candidates).model_copy(update={"rank": q.Rank(by=by, order=order, limit=1)}))


def value(subject, measure):
    return q.Query(subject=subject, output=q.Values(measures=(measure,)))


def holds(subject, relation, to):
    return q.Query(subject=subject, output=q.Check(conditions=(q.Related(relation=relation, to=to),)))


FAMILIES = {
    "Which way is {0} from {1}?": lambda a, b, c: value(letters(a), q.Direction(to=letters(b))),
    "From {0}, which way is {1}?": lambda a, b, c: value(letters(b), q.Direction(to=letters(a))),
    "Direction from {0} to {1}": lambda a, b, c: value(letters(b), q.Direction(to=letters(a))),
    "Which is closer to {0}, {1} or {2}?": lambda a, b, c: best((b, c), q.Distance(to=letters(a)), "ascending"),
    "Is {0} closer to {1} or {2}?": lambda a, b, c: best((b, c), q.Distance(to=letters(a)), "ascending"),
    "Is {0} or {1} farther from {2}?": lambda a, b, c: best((a, b), q.Distance(to=letters(c)), "descending"),
    "What is the topological relation of {0} to {1}?": lambda a, b, c: value(letters(a), q.Topology(to=letters(b))),
    "Does {0} contain {1}?": lambda a, b, c: holds(letters(a), "contains", letters(b)),
    "Is the point in {0}?": lambda a, b, c: holds(POINT, "inside", letters(a)),
    "Is the point inside or outside {0}?": lambda a, b, c: value(POINT, q.Topology(to=letters(a))),
    "Which is smallest, {0}, {1} or {2}?": lambda a, b, c: best((a, b, c), AREA, "ascending"),
    "Whose boundary is farthest from the point, {0} or {1}?": lambda a, b, c: best(
        (a, b), q.Distance(to=POINT, between="boundary"), "descending"
    ),
}


@pytest.mark.parametrize("wording", FAMILIES)
def test_the_six_families_with_letters_in_any_order_and_case(reader, town, wording):
    for order in permutations("ABD"):
        question = wording.format(*order)
        assert reader.read(question, town) == reader.read(question.lower(), town) == FAMILIES[wording](*order)


def test_a_screen_keeps_every_condition_and_its_negation(reader, town):
    question = "vacant lots over half an acre, not in the 500-year floodplain, within 400 m of a school"
    vacant, size, dry, near = reader.read(question, town).subject.where
    assert set(vacant.values) == {"Vacant Industrial", "Vacant Residential"}
    assert size == q.Compare(measure=AREA, op=">", value=q.Quantity(value=0.5, unit="acre"))
    assert dry == q.Not(condition=q.Related(relation="overlaps", to=q.Features(layer="flood_500yr")))
    schools = q.Distance(to=q.Features(layer="schools"))
    assert near == q.Compare(measure=schools, op="<=", value=q.Quantity(value=400, unit="m"))


@pytest.mark.parametrize(
    ("question", "status", "named"),
    [
        ("Which vacant lots are near a school?", "unclear", "near"),
        ("Find large parcels zoned GB", "unclear", "large"),
        ("Lots over 2 acres within 100 m of a marina", "unclear", "marina"),
        ("Lots within 100 m of a police station", "unclear", "police station"),
        ("Which haunted parcels border A?", "unclear", "haunted"),
        ("Find lots about 2 acres", "unclear", "about"),
        ("Is A more than twice as big as B?", "unclear", "twice"),
        ("Can I build a tower on B?", "unsupported", "law"),
        ("Which lots have a slope under 5%?", "unclear", "slope"),
        ("Lots within a 10 minute drive of A", "unsupported", "walks"),
        ("Delete parcel A", "unsupported", "never changes"),
        ("word " * 251, "unclear", "250 words"),
    ],
)
def test_what_cannot_be_checked_is_named(reader, town, question, status, named):
    reading = reader.read(question, town)
    assert isinstance(reading, AskBack)
    assert reading.status == status
    assert named in reading.text


def test_a_program_that_drops_a_mention_or_a_negation_is_caught(find):
    tagged = [Tagged(mention, 0.0, 0.0, 0.0, "missing") for mention in find("lots not in parks over 2 ha")]
    whole = ("list", "parcels", "not", "in", 3, "more", "area", 5, "end")
    assert first_dropped(whole, tagged) is None
    assert first_dropped(whole[:2] + whole[3:], tagged).text == "not"
    assert first_dropped(whole[:5] + whole[8:], tagged).text == "2 ha"


def test_a_length_that_is_asked_for_is_never_answered_with_a_direction(reader, town):
    a, d = (q.Features(source="selection", letters=(letter,)) for letter in "AD")
    between_centres = q.Values(measures=(q.Distance(to=d, between="centres"),))
    reading = reader.read("Distance from A to D, centre to centre, in feet", town)
    assert reading == q.Query(subject=a, output=between_centres, units=("ft",))
    assert isinstance(reader.read("Which way is A from B in km?", town), AskBack)


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Total length of centerlines in the 100-year flood zone", "part"),
        ("Total area of parcels in the 100-year flood zone", "part"),
        ("Total area of parcels that overlap the 100-year flood zone", "shape"),
    ],
)
def test_the_size_of_something_in_a_zone_is_only_the_part_in_it(reader, town, question, kind):
    assert reader.read(question, town).output.measure.kind == kind


def test_with_only_a_point_a_distance_from_here_is_from_the_point_and_not_its_parcel(reader, town):
    only_a_point = town.model_copy(update={"selection": []})
    assert reader.read("how far to the closest school from here", only_a_point).subject == POINT
    assert reader.read("how big is the lot here", only_a_point).subject != POINT


def test_the_shipped_weights_stay_under_eleven_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 11_000_000
