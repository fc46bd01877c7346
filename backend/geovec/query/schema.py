"""The typed query: what is evaluated, shown, edited, saved and followed up. Every node's class can be had from here.

A query is a subject (`Features`) and an output. Features are narrowed by conditions, conditions compare measures, and
a measure may refer to other features. The phrase in each docstring is an example of what the node says.
"""

from geovec.query.nodes.features import *  # noqa: F403
from geovec.query.nodes.node import *  # noqa: F403
from geovec.query.nodes.operation import *  # noqa: F403
from geovec.query.nodes.query import *  # noqa: F403
from geovec.query.operations.registry import *  # noqa: F403
