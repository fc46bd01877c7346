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

LONGEST_PART = 4
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Fit(IntEnum):
    """How a phrase names a thing. Among the things that one phrase names, the lowest wins."""

    TERM = 0
    LAYER = 1
    LAYER_PART = 2
    LAYER_SYNONYM = 3
    OWN_VALUE = 4
    OWN_FIELD = 5
    OWN_FIELD_PART = 6
    OTHER_VALUE = 7
    OTHER_VALUE_PART = 8
    NAME_START = 9  # "Maple" for "Maple Street": it counts only when written like a name.
    OTHER_FIELD = 10
    CUED = 11  # "101", "Y", a field called "area": it counts only beside its field, its layer or a cue.


@dataclass(frozen=True)
class Referent:
    """A layer, one of its fields, the features that hold some of a field's values, or features by id."""

    fit: Fit
    layer: str
    field: str | None = None
    values: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()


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
            for field in layer.fields:
                self._add_field(layer, field)
                patterns = {value for value in field.values if field.like and not Pattern.parse(value).is_whole}
                searched = set(map(name_stems, patterns))
                for value in field.values:
                    if value in patterns:
                        self._add_pattern(layer, field, value)
                    else:
                        self._add_value(layer, field, value, searched)
        self.starts = {phrase[:length] for phrase in self._named for length in range(1, len(phrase) + 1)}

    def referents(self, phrase: Phrase) -> list[Referent]:
        return sorted(self._named.get(phrase, {}).values(), key=lambda referent: referent.fit)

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
        if layer.name == self.parcels or len(words) > 1 or not RESERVED.issuperset(words) or words == ("parcel",):
            self._add(words, Referent(Fit.LAYER, layer.name))
        if layer.name == self.parcels:
            return
        for part in (*parts(words), *zip(vocabulary.MARKERS.intersection(words))):
            self._add(part, Referent(Fit.LAYER_PART, layer.name))
        if layer.kind == "point" and vocabulary.STATION_WORDS.intersection(words):
            self.layer_words[layer.name] |= vocabulary.STATION_WORDS
        for pattern, synonyms in vocabulary.LAYER_SYNONYMS.items():
            if is_about(layer.name, pattern):
                for phrase in phrases(synonyms):
                    # A zoning layer has a better claim to "zone" than "flood_zones" has.
                    self._add(phrase, Referent(Fit.LAYER if phrase == ("zone",) else Fit.LAYER_SYNONYM, layer.name))

    def _add_field(self, layer: LayerInfo, field: FieldInfo) -> None:
        words = identifier_stems(field.name)
        own = layer.name == self.parcels
        whole, part = (Fit.OWN_FIELD, Fit.OWN_FIELD_PART) if own else (Fit.OTHER_FIELD, Fit.OTHER_FIELD)
        everyday = RESERVED.issuperset(words) and (len(words) == 1 or field.kind == "number")
        for phrase in (words, name_stems(field.name)):
            self._add(phrase, Referent(Fit.CUED if everyday else whole, layer.name, field.name))
        for phrase in parts(words):
            self._add(phrase, Referent(part if own else Fit.CUED, layer.name, field.name))
        for word in {"name", "type"}.intersection(words):
            self._add((word,), Referent(Fit.CUED, layer.name, field.name))
        for pattern, synonyms in vocabulary.FIELD_SYNONYMS.items():
            if is_about(field.name, pattern):
                for phrase in phrases(synonyms):
                    self._add(phrase, Referent(part, layer.name, field.name))

    def _fit_of_whole(self, layer: LayerInfo, field: FieldInfo) -> Fit:
        """A street's name in a parcel's address field gives way to the street itself."""
        if layer.name != self.parcels:
            return Fit.OTHER_VALUE
        return Fit.OTHER_VALUE_PART if holds_names(layer, field) else Fit.OWN_VALUE

    def _add_pattern(self, layer: LayerInfo, field: FieldInfo, pattern: str) -> None:
        """A pattern stands for all the values that hold its words, so only those words together name it."""
        words = name_stems(pattern)
        if not is_telling(words) or (len(words) == 1 and words[0] in vocabulary.STREET_TYPES):
            return
        if holds_names(layer, field):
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
                self._add(phrase, Referent(fit, layer.name, field.name, (value,)))

        if not words:
            return
        if is_code(value):
            for code in {value, *value.split(", ")}:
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
            if not is_vague(phrase):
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
