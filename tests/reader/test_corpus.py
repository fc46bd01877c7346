"""The corpus, its notation, and the examples that are made of it."""

from itertools import islice
from random import Random

import pytest

from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.network.grammar import SLOTS, slots_of
from geovec_train.reader.checking.examples import changed
from geovec_train.reader.corpus.alignment import align, align_all
from geovec_train.reader.corpus.files import DEVELOPMENT, TRAINING, read_places
from geovec_train.reader.corpus.labels import LabelError, read_line
from geovec_train.reader.corpus.phrases import NAMES, read_glossaries
from geovec_train.reader.corpus.variations import Variations


@pytest.fixture(scope="module")
def places():
    return list(read_places(*TRAINING))


def test_the_corpus_is_large_and_mixed(places):
    questions = [one for place in places for one in place.questions]
    assert len(places) >= 30
    assert len(questions) >= 8000
    assert sum(len(one.text.split()) > 20 for one in questions) / len(questions) > 1 / 3
    assert sum("unknown" in one.steps for one in questions) / len(questions) > 1 / 5


def test_no_development_catalogue_is_trained_on(places):
    trained = [place.catalogue.layers[0].fields for place in places]
    assert [place.name for place in read_places(DEVELOPMENT) if place.catalogue.layers[0].fields in trained] == []


def test_every_phrase_names_something_in_its_catalogue():
    glossaries = [one for path in NAMES.glob("*.txt") for one in read_glossaries(path)]
    assert glossaries
    assert [fault for one in glossaries for fault in one.faults] == []


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("lots near {B} => list parcels end", "never uses"),
        ("{pubs:land_use=Pub} => list 1 end", "does not list"),
        ("lots [with a view | ?missing] => list parcels end", "no place"),
        ("how big is {B} => values 1 end area", "stops before"),
    ],
)
def test_a_faulty_label_names_its_fault(town, line, fault):
    with pytest.raises(LabelError, match=fault):
        read_line(line, town)


def test_a_label_corrects_the_finder_and_marks_the_talk(town, speller):
    line = "((For 2 pm.)) [{chapels:land_use=Church}] [over two {(2) acres} | more area 1] => list parcels * end"
    aligned = align(read_line(line, town), Finder(town, speller))
    words = [step if isinstance(step, str) else aligned.tokens[step].mention.text for step in aligned.steps]
    assert words == ["list", "parcels", "in", "chapels", "more", "area", "2 acres", "end"]
    assert aligned.tokens[aligned.steps[3]].mention.referents[0].values == ("Church",)
    assert [one.mention.text for one in aligned.tokens if one.tag == "aside"] == ["for", "2", "pm", "."]


def test_varied_and_changed_programs_stay_whole(places, speller):
    random, place = Random(0), places[0]
    aligned = list(align_all(place.questions, Finder(place.catalogue, speller)))
    for example in islice(Variations(aligned, random), 1500):
        for step, slot in zip(example.steps, slots_of(example.steps), strict=True):
            assert isinstance(step, str) or (
                example.mentions[step].kind in SLOTS[slot].kinds and example.tags[step] == "used"
            )
        assert slots_of(changed(example.steps, example.mentions, random))
