"""Reads a question with a language model, and checks what it writes. docs/language-model.md tells how."""

from geovec.query.reader.language_model.endpoint import Endpoint, NoReadingError
from geovec.query.reader.language_model.reading import read_with

__all__ = ["Endpoint", "NoReadingError", "read_with"]
