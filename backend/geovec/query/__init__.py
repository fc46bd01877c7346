"""The typed query, its reader, its exact evaluation and its wording."""
