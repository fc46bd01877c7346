"""The notes and the ring that go with “within so far of”."""

from collections.abc import Iterator

import shapely

from geovec.geometry.frame import as_array
from geovec.query.evaluation.spatial_joins import LONGEST_PLANAR, batches
from geovec.query.nodes.features import Features
from geovec.query.nodes.node import Quantity
from geovec.query.nodes.operation import Condition, Drawn, Note
from geovec.query.wording.statements import Outcome, Statements
from geovec.query.wording.text import quantity

MAX_CENTRES = 500


def rings(say: Statements, centres: Features, radius: Quantity) -> Iterator[Drawn]:
    keys = say.evaluator.target(centres).keys
    if len(keys) <= MAX_CENTRES and 0 < radius.si <= LONGEST_PLANAR:
        for batch in batches(say.workspace, keys):
            ring = shapely.union_all(shapely.buffer(shapely.simplify(batch.shapes, 0.1), radius.si, quad_segs=16))
            yield Drawn("radius", as_array(ring), batch.frame, [quantity(radius)])


def past_the_edge(outcome: Outcome, centres: Features, radius: Quantity) -> Iterator[Note]:
    workspace, subject = outcome.say.workspace, outcome.query.subject
    if subject.source != "layer" or workspace.layer(subject.layer) is not workspace.parcels:
        return
    keys, box = outcome.say.evaluator.target(centres).keys, workspace.parcels.extent
    for batch in batches(workspace, keys) if centres.is_anchor or len(keys) == 1 else ():
        extent = batch.frame.project(box.segmentize(box.length / 64), workspace.parcels.crs)[0]
        near = shapely.dwithin(batch.shapes, extent.exterior, radius.si)
        if (near | ~shapely.intersects(batch.shapes, extent)).any():
            yield Note(
                "edge_of_data", f"the {quantity(radius)} radius passes the edge of the data, so parcels may be missing"
            )


def just_outside(outcome: Outcome, within: Condition, wider: Condition, radius: Quantity) -> Iterator[Note]:
    """A notice list should not lose a parcel by less than the data's own accuracy without saying so."""
    say = outcome.say
    if len(keys := outcome.otherwise_meeting(outcome.dropped_by(within), within, wider)):
        missed = f"outside the {quantity(radius)} by no more than {say.workspace.tolerance:g} m"
        yield Note("just_outside", f"{missed}: {say.names(keys)}")
