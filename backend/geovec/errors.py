"""The error that users are meant to read."""


class GeoVecError(Exception):
    """Input or surroundings that cannot be used. The message is one sentence with the cause and the remedy."""
