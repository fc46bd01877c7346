"""Scores and analyses of a model's generated answers, on held-out regions and wordings."""
