"""Every measure and condition. A line here puts a class into saved queries, the API's schema and the dock's editor."""

from geovec.query.nodes.operation import Operation
from geovec.query.operations.abutter import Abutter as Abutter
from geovec.query.operations.arithmetic import Arithmetic as Arithmetic
from geovec.query.operations.band import Band as Band
from geovec.query.operations.building_setback import BuildingSetback as BuildingSetback
from geovec.query.operations.compare import Compare as Compare
from geovec.query.operations.corner_lot import CornerLot as CornerLot
from geovec.query.operations.corners import Corners as Corners
from geovec.query.operations.date_value import DateValue as DateValue
from geovec.query.operations.direction import Direction as Direction
from geovec.query.operations.distance import Distance as Distance
from geovec.query.operations.empty import Empty as Empty
from geovec.query.operations.field_is import FieldIs as FieldIs
from geovec.query.operations.field_value import FieldValue as FieldValue
from geovec.query.operations.fits import Fits as Fits
from geovec.query.operations.logic import AllOf as AllOf
from geovec.query.operations.logic import AnyOf as AnyOf
from geovec.query.operations.logic import Not as Not
from geovec.query.operations.nearest import Nearest as Nearest
from geovec.query.operations.net_area import Exclusion as Exclusion
from geovec.query.operations.net_area import NetArea as NetArea
from geovec.query.operations.net_area import Region as Region
from geovec.query.operations.overlap import Overlap as Overlap
from geovec.query.operations.parcel_value import ParcelValue as ParcelValue
from geovec.query.operations.part import Part as Part
from geovec.query.operations.raster import Cells as Cells
from geovec.query.operations.raster import RasterCover as RasterCover
from geovec.query.operations.raster import RasterValue as RasterValue
from geovec.query.operations.raster import Surface as Surface
from geovec.query.operations.records import Linked as Linked
from geovec.query.operations.records import RecordValue as RecordValue
from geovec.query.operations.related import Related as Related
from geovec.query.operations.same_as import SameAs as SameAs
from geovec.query.operations.score import Criterion as Criterion
from geovec.query.operations.score import Score as Score
from geovec.query.operations.shape import Shape as Shape
from geovec.query.operations.shared_boundary import SharedBoundary as SharedBoundary
from geovec.query.operations.tally import Aggregate as Aggregate
from geovec.query.operations.tally import Tally as Tally
from geovec.query.operations.topology import Topology as Topology
from geovec.query.operations.walk import Walk as Walk
from geovec.query.operations.whether import Whether as Whether


def registered(base: type[Operation]) -> tuple[type[Operation], ...]:
    """The classes above that derive from `base`, and that a query names by their `kind`."""
    classes = (one for one in globals().values() if isinstance(one, type) and issubclass(one, base))
    return tuple(one for one in classes if "kind" in one.model_fields)
