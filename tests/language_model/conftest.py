"""A small town, and a reader that is never sure, so that nothing here depends on its weights."""

import socket
from types import SimpleNamespace

import geopandas as gpd
import pytest
import shapely
from chat_server import chat_server
from recorder import ADDRESSES, OWNERS, PHONES, PINS, PRICES

from geovec.answer import Project
from geovec.answer.language_model import LanguageModel
from geovec.query.askback import AskBack, Choice
from geovec.query.reader import Reader


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """Twenty lots in a row, each 20 m wide."""
    lots = [shapely.box(500_000 + 20 * n, 5e6, 500_020 + 20 * n, 5e6 + 30) for n in range(20)]
    fields = {"pin": PINS, "owner": OWNERS, "address": ADDRESSES, "phone": PHONES, "sale_price": PRICES}
    fields |= {"land_use": ["orchard", "bakery"] * 10, "zone": ["R2", "C1"] * 10, "sale_date": ["2021-03-05"] * 20}
    path = tmp_path_factory.mktemp("town") / "town.gpkg"
    gpd.GeoDataFrame(fields, geometry=lots, crs=32632).to_file(path, layer="parcels")
    for layer, name in (("customers", "Ada Okonkwo"), ("schools", "Hilltop Academy")):
        points = [shapely.Point(500_010, 5e6 + 50)]
        gpd.GeoDataFrame({"name": [name]}, geometry=points, crs=32632).to_file(path, layer=layer)
    return path


@pytest.fixture
def reader(monkeypatch):
    own = Choice(label="Its own choice", question="How big is A?")
    reader = SimpleNamespace(says=AskBack(code="unsure", text="I am unsure.", choices=(own,)))
    reader.read = lambda *_: reader.says
    reader.is_at_odds = lambda *_: False
    monkeypatch.setattr(Reader, "load", lambda **_: reader)
    return reader


@pytest.fixture
def chat():
    with chat_server() as server:
        yield server


@pytest.fixture
def project(town, reader, chat):
    return Project(town, language_model=LanguageModel(chat.url, "small"))


@pytest.fixture
def dead_url():
    """A port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"
