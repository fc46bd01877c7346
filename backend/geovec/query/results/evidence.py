"""Shapes that show on the map why an answer is what it is."""

import numpy as np
import shapely
from pydantic import BaseModel

from geovec.query.evaluation.spatial_joins import batches
from geovec.query.evaluation.workspace import Keys
from geovec.query.nodes.operation import Drawn, Note
from geovec.query.wording.statements import Outcome

MAX_LINES = 16
MAX_SHAPES = 500


class Evidence(BaseModel):
    """`wkt` is in WGS 84. An arrow points from its first vertex to its last."""

    kind: str
    label: str
    wkt: str


def evidence(outcome: Outcome, found: Keys) -> list[Evidence]:
    """For the first features of the subject, since thousands of shapes would hide the map."""
    say = outcome.say
    drawn = [item for leaf in outcome.leaves for item in leaf.surroundings(say)]
    # Where a radius is drawn round a whole list, a line from each of its parcels would only add clutter.
    lines = len(found) <= (1 if drawn and not outcome.query.subject.rank else MAX_LINES)
    for batch in batches(say.workspace, say.workspace.with_shapes(found[:MAX_SHAPES])):
        for measure in outcome.measures:
            if shown := measure.evidence(say, batch, lines):
                labels = shown.labels or [say.write(one, measure) for one in say.evaluator.measure(measure, batch.keys)]
                drawn.append(shown._replace(labels=labels))
        drawn += filter(None, (leaf.evidence(say, batch, lines) for leaf in outcome.leaves))
    return [item for one in drawn for item in _items(one)]


def left_undrawn(found: Keys, drawn: list[Evidence]) -> list[Note]:
    if len(found) <= MAX_SHAPES or all(item.kind == "radius" for item in drawn):
        return []
    return [Note("evidence_cut", f"the map shows how the first {MAX_SHAPES} were measured; the table has all of them")]


def _items(drawn: Drawn) -> list[Evidence]:
    visible = np.flatnonzero(shapely.length(drawn.shapes) > 0)
    texts = shapely.to_wkt(drawn.frame.unproject(drawn.shapes[visible]), rounding_precision=8)
    labels = drawn.labels or [""] * len(drawn.shapes)
    return [Evidence(kind=drawn.kind, label=labels[at], wkt=wkt) for at, wkt in zip(visible, texts, strict=True)]
