"""Which layers a set of features comes from, as the catalogue describes them."""

import re
from string import ascii_uppercase

from geovec.query.catalogue import Catalogue, LayerInfo
from geovec.query.nodes.features import Features


def layers_of(features: Features, catalogue: Catalogue) -> list[str]:
    if features.of:
        return layers_of(features.of, catalogue)
    if features.is_anchor:
        selected = [catalogue.selection[ascii_uppercase.index(letter)] for letter in features.letters]
        return [] if features.source == "point" else list(dict.fromkeys(selected or catalogue.selection))
    return [features.layer or catalogue.parcels]


def kinds_of(features: Features, catalogue: Catalogue) -> set[str]:
    layers = [catalogue.layer(name) for name in layers_of(features, catalogue)]
    return {layer.kind for layer in layers if layer} or {"point"}


def name_field(layer: LayerInfo | None) -> str | None:
    """The field that seems to hold the features' own names, such as NAME, or STATION in subway_stations."""
    if layer is None:
        return None
    own_words = [word.removesuffix("s") for word in re.findall("[a-z]{3,}", layer.name.lower()) if "owner" not in word]
    patterns = ["name|nom|nome|nombre", "(site|full|via|st|rd|road)_?name", "street(_?name)?"]
    patterns += [f"{word}(_?name)?" for word in own_words]
    fields = [field.name for field in layer.fields]
    return next((field for pattern in patterns for field in fields if re.fullmatch(pattern, field.lower())), None)
