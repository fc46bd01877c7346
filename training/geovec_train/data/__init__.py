"""Scenes, exact labels and questions (paper B.1 and B.2)."""
