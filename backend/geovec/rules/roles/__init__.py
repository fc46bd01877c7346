"""What each layer and field is: a layer of streets, a field of owners. Questions and the privacy rule go by this."""

from .fields import SAMPLE_SIZE, STREET_SUFFIXES, YEAR, FieldFacts
from .inference import FIELD_UNITS, NO_UNIT, RASTER_VALUES, Roles, infer_roles
from .layers import layer_role
from .names import FieldRole, LayerRole
from .rights_of_way import MARKER_ROLES, right_of_way

__all__ = [
    "FIELD_UNITS",
    "MARKER_ROLES",
    "NO_UNIT",
    "RASTER_VALUES",
    "SAMPLE_SIZE",
    "STREET_SUFFIXES",
    "YEAR",
    "FieldFacts",
    "FieldRole",
    "LayerRole",
    "Roles",
    "infer_roles",
    "layer_role",
    "right_of_way",
]
