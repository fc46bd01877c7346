"""The error that users are meant to read."""

BAD_INPUT = "bad_input"


class GeoVecError(Exception):
    """Input or surroundings that cannot be used. The message is one sentence with the cause and the remedy.

    `code` is for programs, which must never go by the message.
    """

    def __init__(self, message: str, code: str = BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code
