"""Layers in memory, their repair and projection, and exact geometry on the ground."""
