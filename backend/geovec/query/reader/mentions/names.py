"""An index of the phrases by which a question can name the catalogue's layers, fields and values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.mentions import vocabulary
from geovec.query.reader.mentions.vocabulary import FUNCTION_WORDS, RESERVED, Phrase, phrases
from geovec.query.reader.mentions.words import name_stems, name_words
from geovec.rules.listing import SEARCHED
from geovec.rules.matching import Pattern
from geovec.rules.roles import FieldRole, LayerRole
from geovec.rules.roles.fields import AREA_UNITS
from geovec.rules.roles.glossary import UNKNOWN, terms_of

MAILING = (FieldRole.MAIL_ADDRESS, FieldRole.MAIL_CITY, FieldRole.MAIL_STATE, FieldRole.MAIL_POSTCODE)
LONGEST_PART = 4
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Fit(IntEnum):
    """How a phrase names a thing. Among the things that one phrase names, the lowest wins."""

    TEST = -1  # A pattern made of the question's own words.
    TERM = 0
    LAYER = 1
    LAYER_PART = 2
    LAYER_SYNONYM = 3
    OWN_VALUE = 4
    OWN_FIELD = 5
    OWN_ROLE = 6
    OWN_FIELD_PART = 7
    OTHER_VALUE = 8
    OTHER_VALUE_PART = 9
    NAME_START = 10  # "Maple" for "Maple Street": it counts only when written like a name.
    OTHER_FIELD = 11
    GUESS = 12  # By an abbreviation's letters, or by meaning.
    CUED = 13  # "101", "Y", a field called "area": it counts only beside its field, its layer or a cue.


@dataclass(frozen=True)
class Referent:
    """A layer, one of its fields, the features that hold some of a field's values, or features by id.

    A parcel that is `named` has each of those fields' values. With no fields, there is no such parcel.
    """

    fit: Fit
    layer: str
    field: str | None = None
    values: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()
    named: tuple[tuple[str, tuple[str, ...]], ...] | None = None


def identifier_stems(name: str) -> Phrase:
    return name_stems(CAMEL_HUMP.sub(" ", name))


def is_about(name: str, pattern: str) -> bool:
    return re.search(pattern, " ".join(identifier_stems(name))) is not None


def is_code(value: str) -> bool:
    """Codes such as "R-2" and "101" match only themselves, never a longer code."""
    return all(len(word) <= 3 or not word.isalpha() for word in name_words(value)) and not value.islower()


def holds_names(layer: LayerInfo, field: FieldInfo) -> bool:
    """Whether the values name single features, as against categories."""
    is_named_so = field.role in SEARCHED or bool(vocabulary.NAME_FIELD.search(field.name))
    return is_named_so or field.distinct > max(60, layer.count // 2)


def is_telling(part: Phrase) -> bool:
    """Whether a run of words can be a name by itself."""
    has_content = any(word not in RESERVED and len(word) > 2 and word.isalpha() for word in part)
    return has_content and part[0] not in FUNCTION_WORDS and part[-1] not in FUNCTION_WORDS


def is_vague(part: Phrase) -> bool:
    return part[-1] in vocabulary.VAGUE_ENDINGS or vocabulary.VALUE_ENDINGS.issuperset(part)


def parts(words: Phrase) -> Iterator[Phrase]:
    """The runs of words that could stand for the whole name."""
    for first in range(len(words)):
        for last in range(first + 1, min(first + LONGEST_PART, len(words)) + 1):
            if is_telling(words[first:last]):
                yield words[first:last]


def rule_side(field: FieldInfo) -> str | None:
    """Whether a field holds a rule's "minimum" or its "maximum"."""
    words = set(identifier_stems(field.alias or field.name))
    return next((side[0] for side in (vocabulary.LEAST, vocabulary.MOST) if words.intersection(side)), None)


def spelt_out(words: Phrase, field: FieldInfo) -> Iterator[Phrase]:
    """A field's name as people say it: without its unit or its number, with abbreviations in full, in English."""
    plain = tuple(vocabulary.ABBREVIATED.get(word, word) for word in words if not word.isdigit())
    plain = plain[:-1] if len(plain) > 1 and plain[-1] in vocabulary.UNIT_ENDINGS else plain
    plain = plain[1:] if len(plain) > 1 and plain[0] in ("num", "no", "nb", "nbr") else plain
    if side := next((side for side in (vocabulary.LEAST, vocabulary.MOST) if set(plain).intersection(side)), None):
        core = tuple(word for word in plain if word not in (*side, "lot", "parcel"))
        sizes = [("size",), ("area",)]
        cores = sizes if core in sizes or (not core and field.unit in AREA_UNITS) else [core]
        yield from (
            (head, *lot, *one) for head in side for lot in ((), ("lot",), ("building",)) for one in cores if one
        )
        return
    terms = terms_of(field.name)
    turned = [plain[::-1]] * (len(plain) == 2 and plain[1] in vocabulary.QUALIFIERS)  # UnitsRes is residential units.
    for phrase in (plain, *turned, *[name_stems(" ".join(terms))] * (UNKNOWN not in terms)):
        if phrase and phrase != words and is_telling(phrase):
            yield phrase


class NameIndex:
    def __init__(self, catalogue: Catalogue) -> None:
        self.parcels = catalogue.parcels
        self.words: dict[str, None] = {}
        self.layer_words: dict[str, set[str]] = {}
        self._named: dict[Phrase, dict[tuple[str, str | None, bool], Referent]] = defaultdict(dict)
        for term in catalogue.terms:
            self._add(name_stems(term.word), Referent(Fit.TERM, term.layer, term.field, tuple(term.values)))
        for layer in catalogue.layers:
            self._add_layer(layer)
            self._add_roles(layer)
            for field in layer.fields:
                self._add_field(layer, field)
                if layer.join and layer.join.field == field.name:
                    continue  # These values name a parcel or a zone, and not its rows.
                patterns = {value for value in field.values if field.like and not Pattern.parse(value).is_whole}
                searched = set(map(name_stems, patterns))
                for value in field.values:
                    if value in patterns:
                        self._add_pattern(layer, field, value)
                    else:
                        self._add_value(layer, field, value, searched)
        self.starts = {phrase[:length] for phrase in self._named for length in range(1, len(phrase) + 1)}

    def referents(self, phrase: Phrase) -> list[Referent]:
        found = list(self._named.get(phrase, {}).values())
        if any(one.fit == Fit.OWN_FIELD for one in found):  # A field's very name goes before one word of a value.
            found = [
                replace(one, fit=Fit.OTHER_VALUE_PART)
                if one.fit == Fit.OWN_VALUE and all(name_stems(value) != phrase or "*" in value for value in one.values)
                else one
                for one in found
            ]
        return sorted(found, key=lambda referent: referent.fit)

    def _add(self, phrase: Phrase, referent: Referent) -> None:
        self.words.update(dict.fromkeys(phrase))
        key = referent.layer, referent.field, bool(referent.values)
        known = self._named[phrase].get(key)
        if known is None or referent.fit < known.fit:
            self._named[phrase][key] = referent
        elif referent.fit == known.fit:
            self._named[phrase][key] = replace(known, values=tuple(dict.fromkeys(known.values + referent.values)))

    def _add_layer(self, layer: LayerInfo) -> None:
        words = identifier_stems(layer.name)
        self.layer_words[layer.name] = set(words) | vocabulary.LAYER_ENDINGS
        if layer.kind == "raster":  # It is spoken of as a field is.
            for phrase in {words, *parts(words)} if layer.role is LayerRole.OTHER else {words}:
                self._add(phrase, Referent(Fit.OWN_FIELD_PART, layer.name))
            return
        if layer.name == self.parcels or len(words) > 1 or not RESERVED.issuperset(words) or words == ("parcel",):
            self._add(words, Referent(Fit.LAYER, layer.name))
        if layer.name == self.parcels:
            return
        if layer.kind == "table":
            # "Zoning" is the zones, and not the table of their rules.
            for part in (part for part in parts(words) if not is_about(" ".join(part[-1:]), vocabulary.ZONING)):
                self._add(part, Referent(Fit.LAYER_PART, layer.name))
            return
        for part in (*parts(words), *zip(vocabulary.MARKERS.intersection(words))):
            self._add(part, Referent(Fit.LAYER_PART, layer.name))
        if layer.kind == "point" and vocabulary.STATION_WORDS.intersection(words):
            self.layer_words[layer.name] |= vocabulary.STATION_WORDS
        for pattern, synonyms in vocabulary.LAYER_SYNONYMS.items():
            if is_about(layer.name, pattern) or is_about(vocabulary.ROLE_NAMES.get(layer.role, ""), pattern):
                for phrase in phrases(synonyms):
                    # A zoning layer has a better claim to "zone" than "flood_zones" has.
                    self._add(phrase, Referent(Fit.LAYER if phrase == ("zone",) else Fit.LAYER_SYNONYM, layer.name))

    def _add_roles(self, layer: LayerInfo) -> None:
        own = layer.name == self.parcels
        for role, synonyms in vocabulary.ROLE_SYNONYMS.items():
            fields = [field for field in layer.fields if field.role is role]
            # A use's description goes before its code.
            fields.sort(key=lambda field: role is FieldRole.LAND_USE and all(map(is_code, field.values)))
            for at, field in enumerate(fields):
                is_main = not at or role in vocabulary.SEVERAL_MEANINGS
                fit = Fit.OWN_ROLE if own and is_main else Fit.OTHER_FIELD if is_main else Fit.CUED
                for phrase in phrases(synonyms):
                    self._add(phrase, Referent(fit, layer.name, field.name))

    def _add_field(self, layer: LayerInfo, field: FieldInfo) -> None:
        own = layer.name == self.parcels
        whole, part = (Fit.OWN_FIELD, Fit.OWN_FIELD_PART) if own else (Fit.OTHER_FIELD, Fit.OTHER_FIELD)
        for name in filter(None, (field.name, field.alias)):
            words = identifier_stems(name)
            everyday = RESERVED.issuperset(words) and (len(words) == 1 or field.kind == "number")
            for phrase in (words, name_stems(name)):
                self._add(phrase, Referent(Fit.CUED if everyday else whole, layer.name, field.name))
            for phrase in spelt_out(words, field):
                self._add(phrase, Referent(part, layer.name, field.name))
            for phrase in parts(words):
                is_own = own or (layer.kind == "table" and not rule_side(field) and phrase[-1] == words[-1])
                is_own = is_own and phrase != ("year",)  # As in "the last five years".
                self._add(phrase, Referent(part if is_own else Fit.CUED, layer.name, field.name))
            for word in {"name", "type"}.intersection(words):
                self._add((word,), Referent(Fit.CUED, layer.name, field.name))
        for pattern, synonyms in vocabulary.FIELD_SYNONYMS.items():
            if is_about(field.name, pattern):
                for phrase in phrases(synonyms):
                    self._add(phrase, Referent(part, layer.name, field.name))

    def _fit_of_whole(self, layer: LayerInfo, field: FieldInfo) -> Fit:
        """A street's name in a parcel's address field gives way to the street itself."""
        if field.role in MAILING:
            return Fit.CUED  # A parcel is never found by its owner's address.
        if layer.name != self.parcels:
            return Fit.OTHER_VALUE
        return Fit.OTHER_VALUE_PART if holds_names(layer, field) else Fit.OWN_VALUE

    def _add_pattern(self, layer: LayerInfo, field: FieldInfo, pattern: str) -> None:
        """A pattern stands for all the values that hold its words, so only those words together name it."""
        words = name_stems(pattern)
        if not is_telling(words) or (len(words) == 1 and words[0] in vocabulary.STREET_TYPES):
            return
        if self._fit_of_whole(layer, field) is Fit.CUED:
            fit = Fit.CUED
        elif holds_names(layer, field):
            fit = Fit.NAME_START if len(words) == 1 else Fit.OTHER_VALUE_PART
        elif is_vague(words):
            return
        else:
            fit = self._fit_of_whole(layer, field)
        self._add(words, Referent(fit, layer.name, field.name, (pattern,)))

    def _add_value(self, layer: LayerInfo, field: FieldInfo, value: str, searched: set[Phrase]) -> None:
        """The `searched` phrases have a pattern, as the values that hold them are not all listed."""
        words, whole = name_stems(value), self._fit_of_whole(layer, field)

        def add(phrase: Phrase, fit: Fit) -> None:
            if phrase == words or phrase not in searched:
                self._add(phrase, Referent(whole if whole is Fit.CUED else fit, layer.name, field.name, (value,)))

        if not words:
            return
        if is_code(value):
            bare = value.lstrip("0")  # 5 is 05, unless there is a 5.
            for code in {
                value,
                *re.split(r" ?[,;|] ?", value),
                *[bare] * (value.isdecimal() and bare not in field.values),
            } - {""}:
                phrase = name_stems(code)
                short = len(phrase) == 1 and (len(phrase[0]) == 1 or (phrase[0][0].isdigit() and len(phrase[0]) < 7))
                add(phrase, Fit.CUED if short or RESERVED.issuperset(phrase) else whole)
            if spoken := {"y": "yes", "n": "no"}.get(value.lower()):
                add((spoken,), Fit.CUED)
            return
        add(words, Fit.CUED if len(words) == 1 and words[0] in RESERVED else whole)
        if holds_names(layer, field):
            for phrase, fit in self._short_names(layer, words):
                add(phrase, fit)
            return
        for phrase in parts(words):
            is_denied = words[0] in vocabulary.NEGATING and phrase[:1] == words[1:2]  # "Trout" in "Not Trout Water".
            if not (is_vague(phrase) or is_denied):
                add(phrase, whole)
        for word in vocabulary.VALUE_SYNONYMS.keys() & set(words):
            for phrase in phrases(vocabulary.VALUE_SYNONYMS[word]):
                add(phrase, Fit.OTHER_VALUE_PART)

    def _short_names(self, layer: LayerInfo, words: Phrase) -> Iterator[tuple[Phrase, Fit]]:
        """A name is known by its start ("Maple"), its end ("playground") or a clipped form ("Penn Ave")."""
        is_street = words[-1] in vocabulary.STREET_TYPES
        for part in parts(words):
            if part == words[: len(part)]:
                yield part, Fit.NAME_START
            elif part == words[-len(part) :] and (len(part) > 1 or not (is_street or layer.kind == "line")):
                yield part, Fit.OTHER_VALUE_PART
        if is_street and len(words) == 2 and len(words[0]) > 8:
            yield (words[0][:4], words[1]), Fit.NAME_START
