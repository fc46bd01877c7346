"""Reads a question into a typed query, or asks back. docs/reader.md tells how."""

from geovec.query.reader.reader import Reader

__all__ = ["Reader"]
