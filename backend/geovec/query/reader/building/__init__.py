"""Turning the network's program into a typed query."""
