"""The typed query: what is evaluated, shown, edited, saved and followed up.

A query is a subject (`Features`) and an output. Features are narrowed by conditions, conditions compare measures, and
a measure may refer to other features. The phrase in each docstring is an example of what the node says.
"""

from geovec.query.schema.features import *  # noqa: F403
from geovec.query.schema.node import *  # noqa: F403
from geovec.query.schema.query import *  # noqa: F403
