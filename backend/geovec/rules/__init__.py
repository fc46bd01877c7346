"""Rules that the backend and the plugin must apply alike.

The build copies this package into the plugin, so it is Python 3.9 with the standard library and relative imports alone.
"""
