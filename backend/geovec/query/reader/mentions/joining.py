"""Joins neighbouring mentions that name one thing: "the 100-year flood zone", "zoned R-2", "block 12"."""

import re
from dataclasses import replace

from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.letters import letters_between
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.reader.mentions.names import MAILING, Fit, NameIndex, Referent, holds_names, is_about
from geovec.query.reader.mentions.words import name_stems, stem
from geovec.rules.privacy import CATEGORIES, CODES
from geovec.rules.roles import FieldRole

NAMES = {Kind.LAYER, Kind.PLACE, Kind.VALUE, Kind.NUMBER_FIELD, Kind.TEXT_FIELD}
FIELDS = {Kind.NUMBER_FIELD, Kind.TEXT_FIELD}
SILENT = {"-", '"', "'", "#", "as", "named", "called", "number", "no", "id", "code", "type", "."}
LINKS = {"is", "are", "=", "!=", ":", "not", "equal", "equals", "to", "other", "than", "set", '"', "'"}
LONGEST_LINK = 4


def kind_of(referents: tuple[Referent, ...], catalogue: Catalogue) -> Kind:
    best = referents[0]
    layer = catalogue.layer(best.layer)
    field = next((field for field in layer.fields if field.name == best.field), None) if layer else None
    if best.ids or best.named is not None:
        return Kind.PLACE
    if layer is None or field is None:
        return Kind.VALUE if best.values else Kind.NUMBER_FIELD if layer and layer.kind == "raster" else Kind.LAYER
    if not best.values:
        is_code = field.role in (*CATEGORIES, *CODES)
        return Kind.TEXT_FIELD if field.kind == "text" or is_code else Kind.NUMBER_FIELD
    if field.role in (FieldRole.OWNER, *MAILING) or (layer.kind == "table" and field.role is FieldRole.LAND_USE):
        return Kind.VALUE
    is_one_parcel = holds_names(layer, field) and sum(field.values.get(value, 0) for value in best.values) == 1
    return Kind.VALUE if best.layer == catalogue.parcels and not is_one_parcel else Kind.PLACE


def narrowed(wide: Mention, narrow: Mention) -> tuple[Referent, ...]:
    """The things that `narrow` can name within the layer or field that `wide` names."""
    return tuple(
        replace(referent, fit=min(referent.fit, Fit.OTHER_VALUE_PART)) if referent.fit == Fit.CUED else referent
        for referent in narrow.referents
        if any(
            not scope.values and scope.layer == referent.layer and scope.field in (None, referent.field)
            for scope in wide.referents
        )
    )


def _is_range(before: list[Mention], between: list[str]) -> bool:
    """As in "A through D" and "lots A to F", though not in "the distance from lots A to F"."""
    words = [one.text.lower() for one in before[-2:]]
    follows_plural = bool(words) and words[-1].endswith("s") and stem(words[-1]) in vocabulary.PARCEL_NOUNS
    return between in (["through"], ["thru"]) or (between in (["to"], ["-"]) and follows_plural and "from" not in words)


class Joiner:
    def __init__(self, catalogue: Catalogue, index: NameIndex) -> None:
        self.catalogue = catalogue
        self.index = index

    def join(self, mentions: list[Mention], text: str) -> list[Mention]:
        joined: list[Mention] = []
        for mention in mentions:
            joined.append(mention)
            while self._join_last(joined, text):
                pass
        return [self._as_parcel_noun(joined, at) for at in range(len(joined))]

    def _join_last(self, joined: list[Mention], text: str) -> bool:
        """Joins the last mention to one shortly before it, if they name one thing."""
        right = joined[-1]
        if (
            any(one.named is not None for one in right.referents[:1])
            and len(joined) > 1
            and joined[-2].text.lower() in vocabulary.SPOKEN
        ):
            return False  # In "who owns 4 Elm St" the address is the parcel's, and not the owner's.
        if right.kind == Kind.WORD and not right.referents and (len(joined) < 2 or joined[-2].kind not in NAMES):
            return False
        for at in range(len(joined) - 2, max(len(joined) - 3 - LONGEST_LINK, -1), -1):
            left, between = joined[at], [mention.text for mention in joined[at + 1 : -1]]
            whole = replace(right, text=text[left.start : right.end], start=left.start)
            if left.kind == right.kind == Kind.LETTER and _is_range(joined[:at], between):
                joined[at:] = [replace(whole, letters=letters_between(left.letters[0], right.letters[0]))]
                return True
            if referents := self._together(left, between, right):
                kind = kind_of(referents, self.catalogue)
                joined[at:] = [Mention(kind, whole.text, whole.start, whole.end, referents=referents)]
                return True
            linked = between and left.kind in NAMES and self._links(joined, at, between)
            if linked and (referents := tuple(each for each in narrowed(left, right) if each.values)):
                # "zoning is not R-2" becomes "is not R-2", with R-2 held to the zoning layer.
                kind = kind_of(referents, self.catalogue)
                named = Mention(kind, text[right.start : right.end], right.start, right.end, referents=referents)
                joined[at:] = [*joined[at + 1 : -1], named]
                return True
        return False

    def _links(self, joined: list[Mention], at: int, between: list[str]) -> bool:
        if joined[-1].kind == Kind.NUMBER and joined[at].kind == Kind.NUMBER_FIELD:
            return False
        # In "which parcels are vacant" the layer is the subject. Only a zoning layer is spoken of as a field.
        if joined[at].kind not in FIELDS and joined[at].text.lower() not in ("zoning", "zoned", "zone"):
            return False
        if between == ["of"]:
            return at > 0 and joined[at - 1].text in ("a", "with")
        return LINKS.issuperset(between) or (between == ["for"] and joined[at].text.lower() == "zoned")

    def _together(self, left: Mention, between: list[str], right: Mention) -> tuple[Referent, ...]:
        if right.text.lower() in ("own", "owns", "owned") or any(one.named is not None for one in left.referents[:1]):
            return ()
        if (
            right.referents
            and right.referents[0].named is not None
            and SILENT.issuperset(between)
            and self._is_id(left)
        ):
            return right.referents[:1]  # "APN 12-034" is one name.
        if between in (["or"], [",", "or"], ["/"]) or (between == [","] and " or " in right.text):
            return self._either(left, right)
        if left.kind == right.kind == Kind.VALUE and not between and (shared := self._both(left, right)):
            return shared
        if not SILENT.issuperset(between) or (between == ["."] and len(left.text) > 3):
            return ()
        if right.kind == Kind.NUMBER and (by_id := self._by_id(left, right)):
            return by_id
        if left.kind in NAMES and between in ([], ["-"]) and self._trails(left, right):
            return left.referents
        if self._is_street_of_other_type(left, right) or self._is_selected_letter(left, right):
            return ()
        if left.kind in NAMES and not self._is_parcel_layer(left) and left.kind != Kind.NUMBER_FIELD:
            inner = narrowed(left, right)
            if inner and (right.kind in NAMES or inner[0].field):
                return inner
        if right.kind in NAMES and not self._is_parcel_layer(right) and between in ([], ["-"], ['"'], ["'"]):
            if left.kind in NAMES or (left.kind == Kind.WORD and left.text not in vocabulary.RESERVED):
                return narrowed(right, left) or self._same_place(left, right)
            if left.kind == Kind.NUMBER:
                return tuple(each for each in right.referents if self._has_words(each.layer, left.text))
        return self._same_place(left, right) if not between else ()

    def _is_id(self, mention: Mention) -> bool:
        named = (self.catalogue.field(one.layer, one.field or "") for one in mention.referents if not one.values)
        return mention.kind in FIELDS and any(field and field.role is FieldRole.PARCEL_ID for field in named)

    def _same_place(self, left: Mention, right: Mention) -> tuple[Referent, ...]:
        """A place followed by one of its layer's fields: "Blue line"."""
        fields = {(scope.layer, scope.field) for scope in right.referents if not scope.values}
        named = (each for each in left.referents if each.values and each.fit != Fit.CUED)
        return tuple(each for each in named if (each.layer, each.field) in fields)

    def _either(self, left: Mention, right: Mention) -> tuple[Referent, ...]:
        """Two codes of one field: "R-1, R-2 or R-3"."""
        if left.kind not in (Kind.PLACE, Kind.VALUE) or right.kind in (Kind.LAYER, Kind.LETTER, Kind.MAYBE_LETTER):
            return ()
        return tuple(
            replace(first, values=tuple(dict.fromkeys(first.values + second.values)))
            for first in left.referents[:1]
            for second in right.referents
            if first.values and second.values and (first.layer, first.field) == (second.layer, second.field)
        )

    def _both(self, left: Mention, right: Mention) -> tuple[Referent, ...]:
        """Two words of one value: "grain silos" for "Grain Drying Silos"."""
        first, second = left.referents[0], right.referents[0]
        shared = tuple(value for value in first.values if value in second.values)
        return (replace(first, values=shared),) if shared and first.field == second.field else ()

    def _by_id(self, left: Mention, right: Mention) -> tuple[Referent, ...]:
        """A feature by its number: "parcel 17", "ward 3"."""
        noun = left.text.lower()
        is_parcel = left.kind == Kind.WORD and noun in vocabulary.PARCEL_NOUNS
        if not right.text.isdecimal() or noun.endswith("s") or not (is_parcel or left.kind == Kind.LAYER):
            return ()
        layer = self.catalogue.parcels if is_parcel else left.referents[0].layer
        if self._has_words(layer, right.text):
            return ()
        for referent in right.referents:
            is_id = layer != self.catalogue.parcels or is_about(referent.field or "", vocabulary.ID_FIELD)
            if referent.layer == layer and is_id:
                return (replace(referent, fit=Fit.OTHER_VALUE),)
        info = self.catalogue.layer(layer)
        values = [value for field in info.fields for value in field.values] if info and not is_parcel else []
        if any(right.text in re.findall(r"\d+", value) for value in values):
            return ()  # "Flood zone 2" is the value FZ2 sooner than the second feature.
        return (Referent(Fit.OTHER_VALUE, layer, ids=(int(right.text),)),)

    def _trails(self, name: Mention, word: Mention) -> bool:
        if word.kind != Kind.WORD and not (name.kind == word.kind == Kind.LAYER):
            return False
        if name.kind in FIELDS:
            return stem(word.text) in vocabulary.FIELD_CUES
        if name.kind == Kind.VALUE:
            # "Two-family homes" are one thing, and "occupied homes" two.
            field = self.catalogue.field(name.referents[0].layer, name.referents[0].field or "")
            is_use = field is not None and field.role in (FieldRole.LAND_USE, FieldRole.CATEGORY)
            return stem(word.text) in vocabulary.VALUE_ENDINGS and (is_use or word.text == "use")
        if word.text == "area" or self._is_parcel_layer(name):  # "Park area" may be a measure.
            return False
        return self._has_words(name.referents[0].layer, word.text) or (
            name.kind == Kind.PLACE and word.text == "square"
        )

    def _has_words(self, layer: str, text: str) -> bool:
        words = name_stems(text)
        return bool(words) and self.index.layer_words.get(layer, set()).issuperset(words)

    def _is_parcel_layer(self, mention: Mention) -> bool:
        return mention.kind == Kind.LAYER and mention.referents[0].layer == self.catalogue.parcels

    def _is_selected_letter(self, left: Mention, right: Mention) -> bool:
        """In "block B", B is the selected block if there is one, and a block's own code only otherwise."""
        layers = {referent.layer for referent in left.referents}
        selected = dict(zip(letters_between("A", "Z"), self.catalogue.selection, strict=False))
        return left.kind == Kind.LAYER and any(selected.get(letter) in layers for letter in right.letters)

    def _is_street_of_other_type(self, left: Mention, right: Mention) -> bool:
        """Elm Road is not Elm Street."""
        if stem(right.text.lower()) not in vocabulary.STREET_TYPES:
            return False
        values = [value for referent in left.referents for value in referent.values]
        return any(name_stems(value)[-1] in vocabulary.STREET_TYPES for value in values)

    def _as_parcel_noun(self, mentions: list[Mention], at: int) -> Mention:
        """The parcel layer's own name, and any layer's name before a letter, is just a noun for the parcels."""
        mention = mentions[at]
        if mention.kind != Kind.LAYER:
            return mention
        after = mentions[at + 1] if at + 1 < len(mentions) else mention
        is_selected = any(referent.layer in self.catalogue.selection for referent in mention.referents)
        pointed_at = at > 0 and mentions[at - 1].text in ("this", "these", "selected")
        if not (self._is_parcel_layer(mention) or (is_selected and (after.kind == Kind.LETTER or pointed_at))):
            return mention
        return Mention(
            Kind.WORD, "parcels" if mention.text.lower().endswith("s") else "parcel", mention.start, mention.end
        )
