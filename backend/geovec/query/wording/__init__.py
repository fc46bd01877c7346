"""Putting queries and their results into words."""
