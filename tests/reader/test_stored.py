"""A tiny reader that version 1 taught "Halo B at 300 ft", under today's grammar and under a larger one."""

from pathlib import Path

import pytest
import torch

from geovec.query import schema as q
from geovec.query.reader import Reader
from geovec.query.reader.mentions.mention import Kind
from geovec.query.reader.network import inventory
from geovec.query.reader.network.base import fetch_base
from geovec.query.reader.network.grammar import SLOTS, SYMBOLS, TAGS, Slot
from geovec.query.reader.network.weights import Weights

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1" / "reader"
C = q.Features(source="selection", letters=("C",))
NEAR_C = q.Compare(measure=q.Distance(to=C), op="<=", value=q.Quantity(value=90, unit="m"))
READINGS = {
    "Halo C at 90 m": q.Query(subject=q.Features(where=(NEAR_C,))),
    "How big is C?": q.Query(subject=C, output=q.Values(measures=(q.Shape(name="area"),))),
}


def add_to_grammar(monkeypatch):
    """The new names come first, so every old one moves to another row. "area" becomes an output of its own, too."""
    query = SLOTS["query"]
    monkeypatch.setitem(SLOTS, "query", query._replace(symbols=query.symbols | {"abacus": ("beads",), "area": ()}))
    monkeypatch.setitem(SLOTS, "beads", Slot({}, frozenset({Kind.NUMBER})))
    monkeypatch.setattr(inventory, "SLOTS", {"beads": SLOTS["beads"], **SLOTS})
    monkeypatch.setattr(inventory, "SYMBOLS", ["abacus", *SYMBOLS])
    monkeypatch.setattr(inventory, "TAGS", [*TAGS[:2], "weather", *TAGS[2:]])
    monkeypatch.setattr(inventory, "MAX_STEPS", 999)


def first_steps(reader, mentions):
    """The symbols that a program may begin with."""
    network = reader.network
    slot = torch.tensor([[list(network.inventory.slots).index("query")]])
    scores = network.score(network.encode([reader.splitter(mentions)]), torch.tensor([[0]]), slot)[0, 0]
    return {symbol for symbol, score in zip(network.inventory.symbols, scores, strict=False) if score > -1e3}


def test_a_released_reader_reads_what_it_was_taught(town):
    reader = Reader.load(RELEASED)
    assert {question: reader.read(question, town) for question in READINGS} == READINGS


def test_new_symbols_slots_and_tags_change_nothing_for_a_stored_reader(town, find, monkeypatch):
    mentions = find("Halo C at 90 m")
    before = Reader.load(RELEASED)
    interpreted, allowed = before.interpret(mentions), first_steps(before, mentions)
    add_to_grammar(monkeypatch)
    reader = Reader.load(RELEASED)
    assert reader.interpret(mentions) == interpreted
    assert first_steps(reader, mentions) == allowed
    assert {question: reader.read(question, town) for question in READINGS} == READINGS


def test_a_symbol_whose_slots_have_changed_is_never_written(find, monkeypatch):
    assert "count" in first_steps(Reader.load(RELEASED), find("How many?"))
    monkeypatch.setitem(SLOTS["query"].symbols, "count", ("features",))
    assert "count" not in first_steps(Reader.load(RELEASED), find("How many?"))


def test_a_kind_of_mention_that_a_reader_lacks_is_never_pointed_at(town, tmp_path):
    weights = Weights.load(RELEASED, fetch_base())
    weights.save(tmp_path)
    description = tmp_path / "reader.json"
    description.write_text(description.read_text().replace('"LENGTH"', '"DEPTH"'))
    reader = Reader.load(tmp_path)
    assert not isinstance(reader.read("Halo C at 90 m", town), q.Query)
    assert reader.read("How big is C?", town) == READINGS["How big is C?"]


def test_growing_keeps_each_row_under_its_name(find, monkeypatch, tmp_path):
    old = Weights.load(RELEASED, fetch_base())
    add_to_grammar(monkeypatch)
    old.grown(fetch_base()).save(tmp_path)
    grown, mentions = Reader.load(tmp_path), find("Halo C at 90 m")
    assert {"abacus", "area", "list"} <= first_steps(grown, mentions)
    (tagged, programs), (old_tagged, old_programs) = (
        grown.interpret(mentions),
        Reader.load(RELEASED).interpret(mentions),
    )
    assert programs[0].steps == old_programs[0].steps
    assert programs[0].probability == pytest.approx(old_programs[0].probability, abs=0.05)
    assert [word.aside for word in tagged] == pytest.approx([word.aside for word in old_tagged], abs=0.05)
    law = [network.tagger.weight[network.inventory.tags.index("law")] for network in (grown.network, old.network)]
    assert torch.equal(*law)
