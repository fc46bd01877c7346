"""Evaluating a query on exact geometry."""
