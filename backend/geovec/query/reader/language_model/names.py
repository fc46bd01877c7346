"""Whether the values, ids and letters in a query come from the data, the question or the query that it follows up."""

from geovec.query.catalogue import Catalogue
from geovec.query.nodes.node import Node
from geovec.query.schema import Features, FieldIs, Query
from geovec.query.scope import fields_used
from geovec.rules.words import full_words


def name_fault(query: Query, question: str, catalogue: Catalogue, previous: Query | None) -> str | None:
    """The first that was made up, as a clause."""
    earlier = list(previous.walk()) if previous else []
    asked = set(full_words(question))

    def is_asked(text: str) -> bool:
        words = full_words(text)
        return bool(words) and asked.issuperset(words)

    for layer, field, test in fields_used(query, catalogue):
        if isinstance(test, FieldIs):
            known = _known_values(catalogue, layer, field, earlier)
            if not all(value in known or (test.like and is_asked(value)) for value in test.values):
                return f"it looks for a value of {field} that is neither listed nor in the question"
    implied = _features_named(earlier) | ({"A"} if len(catalogue.selection) == 1 else set())  # "This one".
    if not all(map(is_asked, _features_named(list(query.walk())) - implied)):
        return "it names a feature that the question does not"
    return None


def _known_values(catalogue: Catalogue, layer: str, name: str, earlier: list[Node]) -> set[str]:
    field = catalogue.field(layer, name)
    return {
        *(field.values if field else ()),
        *(value for term in catalogue.terms if term.field == name for value in term.values),
        *(value for parcel in catalogue.named for value in parcel.fields.get(name, ())),
        *(value for node in earlier if isinstance(node, FieldIs) and node.field == name for value in node.values),
    }


def _features_named(nodes: list[Node]) -> set[str]:
    return {str(one) for node in nodes if isinstance(node, Features) for one in (*node.ids, *node.letters)}
