"""A query's parts in plain words."""

from collections.abc import Sequence

from geovec.query.catalogue import Catalogue
from geovec.query.nodes.features import Features, Rank
from geovec.query.nodes.operation import Condition
from geovec.query.structure import kinds_of, layers_of
from geovec.query.wording.text import join
from geovec.rules.roles import LayerRole

ORDINALS = ("second", "third", "fourth", "fifth")


class Phrases:
    """With `in_full`, every value that a word was taken to mean is listed, with its count."""

    def __init__(self, catalogue: Catalogue, in_full: bool = False) -> None:
        self.catalogue, self.in_full = catalogue, in_full

    def is_plural(self, features: Features) -> bool:
        if features.rank and features.rank.limit:
            return features.rank.limit > 1
        if features.source == "selection":
            return (len(features.letters) or len(self.catalogue.selection)) > 1
        return (
            self.is_plural(features.of)
            if features.of
            else features.source != "point" and len(features.ids) != 1 and not features.single
        )

    def is_line(self, features: Features) -> bool:
        return kinds_of(features, self.catalogue) == {"line"}

    def kind(self, features: Features, plural: bool = True) -> str:
        """What to call the members: parcels, or features of another layer."""
        layers = layers_of(features, self.catalogue)
        if layers == [self.catalogue.parcels]:
            return "parcel" + "s" * plural
        if len(layers) == 1 and (layer := self.catalogue.layer(layers[0])) and layer.role is LayerRole.STREETS:
            return "street" + "s" * plural
        word = "row" if kinds_of(features, self.catalogue) == {"table"} else "feature"
        return word + "s" * plural + (f" of {layers[0]}" if len(layers) == 1 else "")

    def source(self, features: Features) -> str:
        if features.of:
            return self.features(features.of)
        if features.source == "point":
            return "the point"
        if features.source == "selection":
            count = len(self.catalogue.selection)
            letters = features.letters or ("A" if count == 1 else "")
            return join(letters) if letters else f"the {count:,} selected {self.kind(features)}"
        if features.ids:
            return f"{self.kind(features, len(features.ids) > 1)} {join([str(one) for one in features.ids])}"
        return "parcels" if features.layer in (None, self.catalogue.parcels) else str(features.layer)

    def features(self, features: Features) -> str:
        text = self.source(features)
        labels = [one.label(self, features) or "" for one in features.where] if features.single else []
        if labels and all(labels):
            text = f"the parcel with {join(labels)}"
        elif features.where:
            whole_layer = features.source == "layer" and not features.ids
            text = f"{text if whole_layer else f'those of {text}'} that {self.conditions(features.where, features)}"
        if features.rank is None:
            return text
        if features.rank.limit is None:
            return f"{text}, {self.extreme(features.rank)} first"
        number = f"{features.rank.limit} " * (features.rank.limit > 1)
        return f"the {number}{self.extreme(features.rank)} among {text}"

    def target(self, features: Features) -> str:
        """Brackets keep a target's own conditions apart from those that follow it."""
        if features.single:
            return self.features(features)
        named = features.source == "layer" and len(features.where) == 1 and not (features.rank or features.ids)
        if named and (label := features.where[0].label(self, features)):
            return f"{self.source(features)} ({label})"
        return f"({self.features(features)})" if features.where or features.rank else self.source(features)

    def extreme(self, rank: Rank) -> str:
        words = rank.by.extremes(self)[rank.order == "ascending"]
        if rank.limit == 1 and 0 < rank.skip <= len(ORDINALS):
            return f"{ORDINALS[rank.skip - 1]} {words}"
        return f"{words} after the first {rank.skip}" if rank.skip else words

    def conditions(self, conditions: Sequence[Condition], owner: Features, plural: bool = True) -> str:
        return join([self.condition(condition, owner, plural) for condition in conditions])

    def condition(self, condition: Condition, owner: Features, plural: bool = True, negated: bool = False) -> str:
        """A verb phrase, such as "are within 30 m of A"."""
        return condition.phrase(self, owner, plural, negated)
