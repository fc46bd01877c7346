"""Settles what a mention names in the catalogue, and asks when it could be several things."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from geovec.query.askback import Choice, UnclearError
from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.mention import Mention
from geovec.query.reader.mentions.names import Fit, Referent, identifier_stems, is_about, is_code
from geovec.query.reader.mentions.words import name_stems
from geovec.query.schema import Features, FieldIs, FieldValue, Quantity
from geovec.query.units import UNITS, Dimension
from geovec.rules.matching import Pattern

MAX_CHOICES = 8
LABEL_FIELDS = (r"^zon|district", r"name|\bnom\b", r"zon|type|class|label|code")
USUAL_UNITS = {"length": ("ft", "m"), "area": ("acres", "ha", "sq ft", "m²"), "share": ("%",)}


@dataclass
class Resolver:
    question: str
    mentions: list[Mention]
    catalogue: Catalogue

    def reworded(self, mention: Mention, words: str) -> Choice:
        return Choice(label=words, question=self.question[: mention.start] + words + self.question[mention.end :])

    def referent(self, mention: Mention, layer: str | None = None) -> Referent:
        """`layer` is where to look first."""
        candidates = [each for each in mention.referents if each.layer == layer] or list(mention.referents)
        candidates = [each for each in candidates if each.fit == candidates[0].fit]
        said = set(name_stems(mention.text))
        preferences: list[Callable[[Referent], object]] = [
            lambda each: said.issuperset(identifier_stems(each.field or each.layer)),
            lambda each: said.intersection(identifier_stems(each.layer)),
            lambda each: each.layer == self.catalogue.parcels and is_about(each.field or "", vocabulary.LAND_USE),
            lambda each: not each.values and self._holds_words(each),
        ]
        for preferred in preferences:
            candidates = list(filter(preferred, candidates)) or candidates
        best = candidates[0]
        if len(candidates) > 1 or (best.fit == Fit.NAME_START and len(set(map(name_stems, best.values))) > 1):
            names = list(dict.fromkeys(name for each in candidates for name in self._full_names(each, mention)))
            raise UnclearError(
                f'"{mention.text}" could mean {" or ".join(names[:MAX_CHOICES])}. Which one?',
                *(self.reworded(mention, name) for name in names[:MAX_CHOICES]),
            )
        return best

    def _holds_words(self, referent: Referent) -> bool:
        layer = self.catalogue.layer(referent.layer)
        fields = [field for field in layer.fields if field.name == referent.field] if layer else []
        return any(not is_code(value) for field in fields for value in field.values)

    def _full_names(self, referent: Referent, mention: Mention) -> list[str]:
        if not referent.values:
            return [referent.field or referent.layer]
        if referent.fit == Fit.NAME_START:
            return [Pattern.parse(value).words for value in referent.values]
        return [f"{referent.field if referent.layer == self.catalogue.parcels else referent.layer} {mention.text}"]

    def field_is(self, mention: Mention, referent: Referent) -> FieldIs:
        field = self.catalogue.field(referent.layer, referent.field or "")
        like = bool(field and field.like and referent.fit != Fit.TERM) or None
        return FieldIs(field=referent.field or "", values=referent.values, like=like, term=mention.text)

    def features(self, mention: Mention) -> Features:
        if mention.letters:
            return Features(source="selection", letters=mention.letters)
        referent = self.referent(mention)
        if mention.text.lower() == "zoned":
            raise UnclearError(f'The words after "zoned" match no value in {referent.layer}. Use one of its own codes.')
        where = (self.field_is(mention, referent),) if referent.values else ()
        return Features(layer=self._unless_parcels(referent.layer), ids=referent.ids, where=where)

    def field_value(self, mention: Mention, subject: Features) -> FieldValue | None:
        """A field, or a layer by the field that labels its features. None for a layer with no such field."""
        own = subject.layer or self.catalogue.parcels
        referent = self.referent(mention, own)
        layer = self.catalogue.layer(referent.layer)
        field = referent.field or (_label_field(layer) if layer else None)
        return FieldValue(field=field, layer=None if referent.layer == own else referent.layer) if field else None

    def land_use(self) -> FieldValue:
        """The field that answers "what kind of property is it?"."""
        parcels = self.catalogue.layer(None)
        for field in parcels.fields if parcels else []:
            if is_about(field.name, vocabulary.LAND_USE) and not all(map(is_code, field.values)):
                return FieldValue(field=field.name)
        raise UnclearError("No field describes the parcels' use. Name the field that you want.")

    def streets(self) -> Features:
        layers = [layer.name for layer in self.catalogue.layers if self.is_streets(layer.name)]
        if len(layers) != 1:
            raise UnclearError(
                "Frontage needs one layer of streets. Add one, or name the street or layer that you mean."
            )
        return Features(layer=layers[0])

    def is_streets(self, name: str | None) -> bool:
        return self.geometry(name) == "line" and is_about(name or "", vocabulary.ROAD_LAYER)

    def geometry(self, name: str | None) -> str:
        layer = self.catalogue.layer(name)
        return layer.kind if layer else "polygon"

    def quantity(self, mention: Mention, dimension: Dimension | None) -> Quantity:
        """A bare number takes the question's only such unit: "over 1 acre but under 5", but not "5 blocks"."""
        quantity = mention.quantity or Quantity(value=0)
        if quantity.unit or dimension not in USUAL_UNITS:
            return quantity
        said = (each.quantity.unit if each.quantity else each.unit for each in self.mentions)
        units = {unit for unit in said if unit and UNITS[unit].dimension == dimension}
        counts_something = re.match(r" ?(?!(?:of|from|to|and|or|but|in|that)\b)[^\W\d]", self.question[mention.end :])
        if len(units) == 1 and not counts_something:
            return Quantity(value=quantity.value, unit=units.pop())
        raise UnclearError(
            f'"{mention.text}" has no unit. Which one do you mean?',
            *(self.reworded(mention, f"{mention.text} {unit}") for unit in USUAL_UNITS[dimension]),
        )

    def _unless_parcels(self, layer: str) -> str | None:
        return None if layer == self.catalogue.parcels else layer


def _label_field(layer: LayerInfo) -> str | None:
    texts: list[FieldInfo] = [field for field in layer.fields if field.kind == "text"]
    found = (field.name for pattern in LABEL_FIELDS for field in texts if is_about(field.name, pattern))
    return next(found, texts[0].name if len(texts) == 1 and is_about(layer.name, vocabulary.ZONING) else None)
