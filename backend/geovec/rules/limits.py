"""The limits on what a user types."""

MAX_QUESTION_LENGTH = 4000  # Room for 250 long words, with a pasted list's indents and line breaks.
MAX_CORRECTIONS = 200
