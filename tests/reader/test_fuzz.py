"""Whatever is typed gives a query that fits the catalogue, a question back, or a plain refusal."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from geovec.answer import check, describe, read
from geovec.errors import GeoVecError
from geovec.query import schema as q

TOKENS = """which parcels lots are within of A B C Z I a the not or and between over under it its those these nearest
    largest how many big far total average by per schools zoning GB-1 vacant ACRES PIN Garden St flood red blue marker
    one make ft m acres % half quarter dozen k million 0 1 2.5 300 -5 1/0 1,5 1e999 ½ ² ٣ 99999999999999999999999
    ? , . - / ' " <= $"""
NOISE = st.text(st.characters(), max_size=6)
QUESTIONS = st.one_of(
    st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=12).map(" ".join),
    st.lists(st.sampled_from([*TOKENS.split(), " ", " ", " "]) | NOISE, max_size=12).map("".join),
    st.builds(
        str.format,
        st.sampled_from(["Which lots are within {} {} of A?", "the {} largest {} lots", "How big is parcel {}{}?"]),
        st.sampled_from(TOKENS.split()) | NOISE,
        st.sampled_from(TOKENS.split()),
    ),
)
PICKED = q.Features(ids=(17,), pick=q.Pick(question="the blue one", selected=4))
PREVIOUS = [None, q.Query(), q.Query(subject=PICKED, output=q.Picture(question="the blue one"))]


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(QUESTIONS, st.sampled_from(PREVIOUS))
@example("9" * 400 + " ft", None)
@example("1/" + "9" * 400 + " acre", None)
@example("lots over " + "million " * 60 + "acres", None)
@example("How big is \udcff?", None)
@example("\u0301 A \u200b", None)
@example("of these " * 45 + "in the map " * 3, None)
def test_any_text_is_read_or_refused(reader, town, question, previous):
    try:
        reading = read(question, town, reader, previous)
    except GeoVecError as error:
        assert str(error).startswith("The question")
        return
    assert type(reading).model_validate_json(reading.model_dump_json()) == reading.model_copy(
        update={"ignored": ()} if isinstance(reading, q.Query) else {}
    )
    if isinstance(reading, q.Query):
        assert check(reading, town) is None
        assert describe(reading, town).endswith(".")
