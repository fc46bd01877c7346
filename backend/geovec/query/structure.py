"""Which layers a set of features comes from, as the catalogue describes them."""

from string import ascii_uppercase

from geovec.query.catalogue import Catalogue, LayerInfo
from geovec.query.nodes.features import Features
from geovec.rules.parts import naming_field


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
    return naming_field(layer.role, {field.name: field.role for field in layer.fields}) if layer else None
