"""Everything in a catalogue that words could name, each with the words that describe it."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.reader.mentions.names import CAMEL_HUMP
from geovec.query.reader.mentions.words import name_words
from geovec.rules.privacy import CATEGORIES, CODES
from geovec.rules.roles import FieldRole, LayerRole

MANY_VALUES = 60
STATES = """AL alabama,AK alaska,AZ arizona,AR arkansas,CA california,CO colorado,CT connecticut,DE delaware,FL florida,
    GA georgia,HI hawaii,ID idaho,IL illinois,IN indiana,IA iowa,KS kansas,KY kentucky,LA louisiana,ME maine,
    MD maryland,MA massachusetts,MI michigan,MN minnesota,MS mississippi,MO missouri,MT montana,NE nebraska,NV nevada,
    NH new hampshire,NJ new jersey,NM new mexico,NY new york,NC north carolina,ND north dakota,OH ohio,OK oklahoma,
    OR oregon,PA pennsylvania,RI rhode island,SC south carolina,SD south dakota,TN tennessee,TX texas,UT utah,
    VT vermont,VA virginia,WA washington,WV west virginia,WI wisconsin,WY wyoming"""
STATE_NAMES = {state.strip()[:2]: state.strip()[3:] for state in STATES.split(",")}
ANSWERS = {"y": "yes", "yes": "yes", "t": "yes", "true": "yes", "n": "no", "no": "no", "f": "no", "false": "no"}


class Sort(IntEnum):
    LAYER = 0
    TABLE = 1
    NUMBER_FIELD = 2
    TEXT_FIELD = 3
    OTHER_FIELD = 4
    LAND_USE = 5
    OWN_VALUE = 6
    OTHER_VALUE = 7
    YES = 8
    NO = 9


class Entry(NamedTuple):
    """`words` are its own name, and `context` the names of what holds it, with their roles."""

    layer: str
    field: str | None
    value: str | None
    sort: Sort
    words: tuple[str, ...]
    context: tuple[str, ...]
    is_one_of_many: bool = False

    @property
    def group(self) -> tuple[str, str | None, bool]:
        """Words may name several entries at once only within one group: some values of one field."""
        return self.layer, self.field, self.value is not None


def words_of(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for name in names if name for word in name_words(CAMEL_HUMP.sub(" ", name))))


def entries_of(catalogue: Catalogue) -> list[Entry]:
    return [entry for layer in catalogue.layers for entry in _of_layer(layer, layer.name == catalogue.parcels)]


def _of_layer(layer: LayerInfo, is_parcels: bool) -> Iterator[Entry]:
    role = None if layer.role in (LayerRole.OTHER, LayerRole.PRIVATE, LayerRole.RECORDS) else layer.role.name
    if not is_parcels:
        sort = {"table": Sort.TABLE, "raster": Sort.NUMBER_FIELD}.get(layer.kind, Sort.LAYER)
        yield Entry(layer.name, None, None, sort, words_of(layer.name), words_of(role))
    holder = () if is_parcels else (layer.name, role)
    for field in layer.fields:
        if layer.join and layer.join.field == field.name:
            continue
        meaning = None if field.role is FieldRole.OTHER else field.role.name
        own = Sort.TEXT_FIELD if field.kind == "text" else Sort.NUMBER_FIELD
        sort = own if is_parcels else Sort.OTHER_FIELD
        yield Entry(layer.name, field.name, None, sort, words_of(field.name, field.alias), words_of(meaning, *holder))
        if not field.like and (field.kind == "text" or field.role in (*CATEGORIES, *CODES)):
            yield from _of_values(layer, field, is_parcels, words_of(field.alias or field.name, meaning, *holder))


def _of_values(layer: LayerInfo, field: FieldInfo, is_parcels: bool, context: tuple[str, ...]) -> Iterator[Entry]:
    is_flag = all(value.lower() in ANSWERS for value in field.values)
    is_state = "state" in context or "st" in context
    is_use = field.role is FieldRole.LAND_USE
    for value in field.values:
        if is_flag:
            answer = ANSWERS[value.lower()]
            words = words_of(field.alias or field.name)
            yield Entry(layer.name, field.name, value, Sort[answer.upper()], words, (answer, *context[len(words) :]))
        elif words := words_of(value, STATE_NAMES.get(value) if is_state else None):
            sort = Sort.OTHER_VALUE if not is_parcels else Sort.LAND_USE if is_use else Sort.OWN_VALUE
            yield Entry(
                layer.name, field.name, value, sort, words, context, len(field.values) > MANY_VALUES and not is_use
            )
