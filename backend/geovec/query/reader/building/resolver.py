"""Settles what a mention names in the catalogue, and asks when it could be several things."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from geovec.query.askback import Choice, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.reader.building.floods import hazard_zones
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import Fit, Referent, identifier_stems, is_about, is_code
from geovec.query.reader.mentions.words import name_stems
from geovec.query.schema import Features, FieldIs, Quantity
from geovec.query.units import UNITS, Dimension
from geovec.rules.dates import DAY_FIRST, MONTH_FIRST, YEAR_LAST, as_date, day_order
from geovec.rules.matching import Pattern
from geovec.rules.roles import LayerRole

MAX_CHOICES = 8
USUAL_UNITS = {
    "length": ("ft", "m"),
    "area": ("acres", "ha", "sq ft", "m²"),
    "share": ("%",),
    "slope": ("%", "degrees"),
}

POINT_OR_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2}\.\d\d0(?![\d.])")


@dataclass
class Resolver:
    question: str
    mentions: list[Mention]
    catalogue: Catalogue

    def reworded(self, mention: Mention, words: str) -> Choice:
        return Choice(label=words, question=self.question[: mention.start] + words + self.question[mention.end :])

    def referent(self, mention: Mention, layer: str | None = None) -> Referent:
        """`layer` is where to look first."""
        if mention.odds:
            return mention.referents[0]
        is_own = [
            each
            for each in mention.referents
            if each.layer == layer and (each.fit < Fit.CUED or each is mention.referents[0])
        ]
        candidates = is_own or list(mention.referents)
        candidates = [each for each in candidates if each.fit == candidates[0].fit]
        said = set(name_stems(mention.text))
        named = {
            one.referents[0].layer for one in self.mentions if one.kind in (Kind.LAYER, Kind.PLACE) and one.referents
        }
        preferences: list[Callable[[Referent], object]] = [
            lambda each: said.issuperset(identifier_stems(each.field or each.layer)),
            lambda each: said.intersection(identifier_stems(each.layer)),
            lambda each: each.field and not each.values and each.layer in named,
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
        like = referent.fit == Fit.TEST or bool(field and field.like and referent.fit != Fit.TERM) or None
        return FieldIs(field=referent.field or "", values=referent.values, like=like, term=mention.text)

    def features(self, mention: Mention) -> Features:
        if mention.letters:
            return Features(source="selection", letters=mention.letters)
        referent = self.referent(mention)
        if referent.named is not None:
            if not referent.named:
                raise UnclearError(f'No parcel has the id or site address "{mention.text}".', code="no_such_parcel")
            return Features(where=tuple(FieldIs(field=name, values=held) for name, held in referent.named), single=True)
        if mention.text.lower() == "zoned":
            raise UnclearError(f'The words after "zoned" match no value in {referent.layer}. Use one of its own codes.')
        layer = self.catalogue.layer(referent.layer)
        where = (self.field_is(mention, referent),) if referent.values else hazard_zones(layer, mention.text)
        return Features(layer=self._unless_parcels(referent.layer), ids=referent.ids, where=where)

    def streets(self) -> Features:
        layers = [layer.name for layer in self.catalogue.layers if self.is_streets(layer.name)]
        if len(layers) != 1:
            have = f"there are several ({', '.join(layers)})" if layers else "none is marked as streets"
            raise UnclearError(f"That needs one layer of street lines, and {have}. Set the layers' roles, or add one.")
        return Features(layer=layers[0])

    def is_streets(self, name: str | None) -> bool:
        layer = self.catalogue.layer(name)
        return bool(
            layer
            and layer.kind == "line"
            and (layer.role is LayerRole.STREETS or is_about(layer.name, vocabulary.ROAD_LAYER))
        )

    def geometry(self, name: str | None) -> str:
        layer = self.catalogue.layer(name)
        return layer.kind if layer else "polygon"

    def _check_point(self, mention: Mention) -> None:
        if found := POINT_OR_THOUSANDS.search(mention.text):
            meanings = found[0].replace(".", ","), found[0].rstrip("0").rstrip(".")
            choices = (self.reworded(mention, mention.text.replace(found[0], one)) for one in meanings)
            raise UnclearError(f"Is {found[0]} {' or '.join(meanings)}?", *choices)

    def quantity(self, mention: Mention, dimension: Dimension | None) -> Quantity:
        """A bare number takes the question's only such unit: "over 1 acre but under 5", but not "5 blocks"."""
        self._check_point(mention)
        quantity = mention.quantity or Quantity(value=0)
        if YEAR_LAST.fullmatch(mention.text) and not day_order([mention.text]):
            days = (as_date(mention.text, order) for order in (MONTH_FIRST, DAY_FIRST))
            spelt = [f"{day.day} {day:%B %Y}" for day in days if day]
            raise UnclearError(
                f'Is "{mention.text}" {" or ".join(spelt)}?', *(self.reworded(mention, one) for one in spelt)
            )
        if quantity.unit or dimension not in USUAL_UNITS:
            return quantity
        said = (each.quantity.unit if each.quantity else each.unit for each in self.mentions)
        units = {unit for unit in said if unit and UNITS[unit].dimension == dimension}
        counts_something = re.match(
            r" ?(?!(?:of|from|to|and|or|nor|but|in|that)\b)[^\W\d]", self.question[mention.end :]
        )
        if len(units) == 1 and not counts_something:
            return Quantity(value=quantity.value, unit=units.pop())
        raise UnclearError(
            f'"{mention.text}" has no unit. Which one do you mean?',
            *(self.reworded(mention, f"{mention.text} {unit}") for unit in USUAL_UNITS[dimension]),
        )

    def _unless_parcels(self, layer: str) -> str | None:
        return None if layer == self.catalogue.parcels else layer
