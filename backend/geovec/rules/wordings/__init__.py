"""An office's corrections and terms, which rewrite a question's words before it is read.

It is done where the data is, so the catalogue is built from the rewritten words, and a server gets only those.
"""

from .rewriting import Rewritten, rewrite
from .stored import MAX_FILE_BYTES, Wordings, WordingsError

__all__ = ["MAX_FILE_BYTES", "Rewritten", "Wordings", "WordingsError", "rewrite"]
