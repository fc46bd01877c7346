"""Pretraining of the geometry encoder and the relation readers (paper A.2)."""
