"""Keeping, importing and exporting an analyst's checkpoints."""
