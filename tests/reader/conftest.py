"""A made-up town's catalogue, and a tiny random base with the real one's layout."""

import pytest

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.mentions.finder import Finder
from geovec.query.reader.mentions.words import Speller, tidy
from geovec_train.reader.lexicon import lexicon_of
from geovec_train.reader.templates import Templates

OTHER_ENGLISH = ["field", "garden", "gravel", "molten", "tennis", "violin", "feat"]


def text(name, *values):
    return FieldInfo(name=name, values=dict.fromkeys(values, 3), distinct=len(values))


@pytest.fixture(scope="session")
def town():
    uses = text(
        "land_use",
        *("Developable Land", "Undevelopable Land", "Vacant Industrial", "Vacant Residential"),
        *("Two-Family Residential", "Small Shops (under 900 sq. ft.)", "Church"),
    )
    parcel_fields = [
        uses,
        text("use_code", "101", "130"),
        text("SEWERED", "Y", "N"),
        FieldInfo(name="PIN", values={"K_12_345": 1}, distinct=800),
        FieldInfo(name="AssessedValue", kind="number"),
        FieldInfo(name="ACRES", kind="number"),
    ]
    streets = text("name", "Garden St", "Pennsylvania Ave", "Rue de l'Église", "Tarrow Rd", "Tarrow Ct")
    layers = [
        LayerInfo(name="lots", kind="polygon", count=800, fields=parcel_fields),
        LayerInfo(name="zoning", kind="polygon", fields=[text("ZONE", "GB", "GB-1", "M-2", "R-2")]),
        LayerInfo(name="centerlines", kind="line", fields=[streets]),
        LayerInfo(name="flood_100yr", kind="polygon", fields=[text("fld_zone", "AE")]),
        LayerInfo(name="flood_500yr", kind="polygon"),
        LayerInfo(name="open_space", kind="polygon", fields=[text("NAME", "Holm Park", "Ivel School")]),
        LayerInfo(name="schools", kind="point", fields=[text("NAME", "Ivel School")]),
        LayerInfo(name="subway_stations", kind="point"),
        LayerInfo(name="blocks", kind="polygon"),
    ]
    return Catalogue(parcels="lots", layers=layers, selection=["lots"] * 4, has_point=True)


@pytest.fixture(scope="session")
def templates():
    return Templates()


@pytest.fixture(scope="session")
def speller(templates):
    return Speller(lexicon_of(templates), OTHER_ENGLISH)


@pytest.fixture(scope="session")
def find(town, speller):
    return lambda question, catalogue=town: Finder(catalogue, speller).find(tidy(question))


@pytest.fixture(scope="session")
def reader():
    from geovec.query.reader import Reader

    return Reader.load()


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory, templates):
    import torch
    import transformers
    from tokenizers import Tokenizer, models

    from geovec.query.reader.checker import Checker
    from geovec.query.reader.linking.network import NameNetwork
    from geovec.query.reader.network.pieces import Splitter
    from geovec.query.reader.network.weights import CHECKER_FILE, LINKER_FILE, save_network

    words = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", *lexicon_of(templates), *OTHER_ENGLISH, "500", "oxford"])
    folder = tmp_path_factory.mktemp("base")
    vocabulary = {word: index for index, word in enumerate(words)}
    Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]")).save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(words), hidden_size=48, num_attention_heads=12, intermediate_size=64, num_hidden_layers=6
    )
    transformers.BertModel(config).save_pretrained(folder)
    splitter = Splitter(folder, reads_names=True)
    save_network(NameNetwork(folder, splitter), folder / LINKER_FILE)
    save_network(Checker(folder, splitter), folder / CHECKER_FILE)
    return folder
