"""Whether a query can be checked at all against what there is. Saved and edited queries pass through here too."""

from string import ascii_uppercase

from rapidfuzz import process

from geovec.query.askback import AskBack, UnclearError
from geovec.query.catalogue import Catalogue
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Node, Quantity
from geovec.query.nodes.operation import Measure, Operation
from geovec.query.nodes.query import Contiguous, Count, Groups, Proportion, Query, Summary
from geovec.query.scope import Scope, fields_used, scoped

NO_POINT = "There is no query point; set one first."
NO_SELECTION = "Nothing is selected; select the parcels first."
NO_PICTURE = "That is about how the map looks, so it needs a picture of the map."
LARGEST_NUMBER = 1e15
LARGEST_GROUP = 50


def check(query: Query, catalogue: Catalogue) -> AskBack | None:
    """What has to be asked back before the query can be answered, if anything."""
    try:
        for node in query.walk():
            if isinstance(node, Features):
                _check_source(node, catalogue)
        for use in fields_used(query, catalogue):
            _check_field(use.layer, use.field, catalogue)
        for scope, node in scoped(query, catalogue):
            _check_node(node, scope)
    except UnclearError as unclear:
        return unclear.about(query)
    return None


def _check_layer(name: str | None, catalogue: Catalogue) -> None:
    if catalogue.layer(name) is None:
        names = ", ".join(layer.name for layer in catalogue.layers)
        raise UnclearError(f"There is no layer '{name or catalogue.parcels}'; add it, or use one of {names}.")


def _check_source(node: Features, catalogue: Catalogue) -> None:
    _check_layer(node.layer, catalogue)
    if (layer := catalogue.layer(node.layer)) and layer.kind == "raster":
        raise UnclearError(f"'{layer.name}' is a raster, and has no features; ask for its values on a parcel.")
    selected = len(catalogue.selection)
    if node.source == "point" and not catalogue.has_point:
        raise UnclearError(NO_POINT, code="no_point")
    if node.source == "selection" and not selected:
        raise UnclearError(NO_SELECTION, code="no_selection")
    for letter in node.letters:
        if ascii_uppercase.index(letter) >= selected:
            last = ascii_uppercase[selected - 1]
            have = "only A is" if selected == 1 else f"only A {'and' if selected == 2 else 'to'} {last} are"
            raise UnclearError(f"There is no parcel {letter}, as {have} selected; select more, or use those letters.")


def _check_field(layer: str, field: str, catalogue: Catalogue) -> None:
    _check_layer(layer, catalogue)
    if catalogue.field(layer, field) is None:
        info = catalogue.layer(layer)
        closest = process.extract(field, [one.name for one in info.fields] if info else [], limit=5)
        remedy = f"the closest are {', '.join(name for name, *_ in closest)}" if closest else "it has no fields"
        raise UnclearError(f"The layer '{layer}' has no field {field}; {remedy}.")


def _check_node(node: Node, scope: Scope) -> None:
    if isinstance(node, Operation | Groups | Contiguous) and not (isinstance(node, Operation) and node.takes_tables):
        for features in (scope.owner, *(child for child in node.children() if isinstance(child, Features))):
            if "table" in scope.kinds(features):
                name = scope.layers(features)[0]
                raise UnclearError(f"'{name}' is a table, and has no shapes; ask about the parcels that have its rows.")
    if isinstance(node, Count | Summary) and node.having and (amount := node.having.value):
        node.measure.check_limit(amount, scope) if isinstance(node, Summary) else scope.expect(amount, "count", "count")
    match node:
        case Summary(statistic="total") if node.measure.dimension in ("date", "slope"):
            raise UnclearError(f"The {node.measure.noun(scope.say)} has no total; ask for its mean, least or most.")
        case Proportion(of=Measure() as basis) if basis.dimension in ("date", "slope", "share", "text"):
            raise UnclearError(f"The {basis.noun(scope.say)} has no total to take a share of; ask for it by number.")
        case Operation():
            node.check(scope)
        case Groups():
            scope.expect(node.area, "area", "size of a group")
            scope.require_area()
            if (node.max_parcels or 0) > LARGEST_GROUP:
                raise UnclearError(f"A group can be held to at most {LARGEST_GROUP} parcels; leave the number out.")
        case Quantity() if abs(node.value) > LARGEST_NUMBER:
            raise UnclearError(f"{node.value:g} is too large a number; check it.")
