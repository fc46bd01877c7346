"""What a language model may know of the data: no more than a remote backend may, wherever it runs.

An address on this computer may be a tunnel or a relay to a hosted model, so it does not show where the data ends up.
"""

from geovec.query.catalogue import Catalogue, FieldInfo, LayerInfo
from geovec.query.schema import Query
from geovec.rules.privacy import Json, is_public
from geovec.rules.stand_ins import StandIns
from geovec.rules.words import plain_words

MAX_VALUES_A_FIELD = 25


class Disclosure:
    """`data` and `previous` are all that may go beside the question. `marks` restores what stands in them."""

    def __init__(self, question: str, catalogue: Catalogue, previous: Query | None) -> None:
        whole = catalogue.model_dump(mode="json")
        # The catalogue does not say whether a layer's ids are row numbers or its parcels' real ones.
        self.marks = marks = StandIns(whole, own_ids=[layer.name for layer in catalogue.layers])
        words = set(plain_words(question))
        self.data = _filled(
            {
                "parcel_layer": catalogue.parcels,
                "layers": {layer.name: _layer(layer, words) for layer in catalogue.layers},
                "selected": len(catalogue.selection),
                "has_point": catalogue.has_point,
                "terms": marks.terms(whole["terms"], question),
                "named_parcels": marks.named(whole["named"]),
            }
        )
        self.previous = previous and marks.query(previous.model_copy(update={"before": None}).as_json())


def _layer(layer: LayerInfo, words: set[str]) -> Json:
    fields = {field.name: _field(field, is_public(layer.role, field.role), words) for field in layer.fields}
    return _filled({"kind": layer.kind, "role": layer.role.value, "unit": layer.unit, "fields": fields})


def _field(field: FieldInfo, public: bool, words: set[str]) -> Json:
    """A long list is cut to the values that share a word with the question, and then the commonest."""
    counts = field.values if public else {}
    values = sorted(counts, key=lambda value: (words.isdisjoint(plain_words(value)), -counts[value]))
    return _filled(
        {
            "kind": field.kind,
            "role": field.role.value,
            "alias": field.alias,
            "unit": field.unit,
            "patterns" if field.like else "values": values[:MAX_VALUES_A_FIELD],
        }
    )


def _filled(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if value and (key, value) != ("role", "other")}
