"""“The area of X in Y” is only the part in Y, though “X with Y on it” picks the same features."""

from itertools import pairwise

from geovec.query import schema as q
from geovec.query.catalogue import Catalogue
from geovec.query.reader.mentions.mention import Kind, Mention
from geovec.query.structure import kinds_of, layers_of
from geovec.rules.roles import LayerRole

PREPOSITIONS = {"in", "within", "inside", "under", "zoned"}
FILLERS = {"the", "a", "an", "any", "some", "of", "as"}
# These speak of the features as wholes.
WHOLE = {"whole", "entire", "partly", "partially", "part", "overlap", "overlaps", "overlapping", "touch", "touching"}


def clip_sizes(query: q.Query, mentions: list[Mention], catalogue: Catalogue, previous: q.Query | None) -> q.Query:
    """A follow-up such as “their total area” is about the features that were listed, and takes them whole."""
    output, subject = query.output, query.subject
    if not (isinstance(output, q.Summary) and output.statistic == "total" and isinstance(output.measure, q.Shape)):
        return query
    name, of_lines = output.measure.name, kinds_of(subject, catalogue) == {"line"}
    if name != ("length" if of_lines else "area") or subject.rank or WHOLE & {one.text for one in mentions}:
        return query
    regions = []
    for condition in subject.where:
        if (region := condition.region()) is None or (previous and condition in previous.subject.where):
            continue
        features, buffer = region
        if buffer and of_lines:
            regions.append(q.Region(features=features, buffer=getattr(condition, "value", None)))
        elif not buffer and kinds_of(features, catalogue) == {"polygon"} and _is_place(features, mentions, catalogue):
            regions.append(q.Region(features=features))
    if not regions:
        return query
    part = q.Part(name="length" if of_lines else "area", inside=tuple(regions))
    return query.model_copy(update={"output": output.model_copy(update={"measure": part})})


def _is_place(features: q.Features, mentions: list[Mention], catalogue: Catalogue) -> bool:
    layer = catalogue.layer(layers_of(features, catalogue)[0])
    if layer and layer.role in (LayerRole.ZONING, LayerRole.DISTRICTS):
        return True
    words = [one for one in mentions if one.text not in FILLERS or one.kind == Kind.LETTER]
    for before, mention in pairwise(words):
        named = (
            bool(mention.letters)
            if features.is_anchor
            else any(layer and one.layer == layer.name for one in mention.referents)
        )
        if named and before.text in PREPOSITIONS:
            return True
    return False
