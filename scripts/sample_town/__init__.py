"""Draws the bundled sample: a made-up town, the same on every run. Run `python -m scripts.sample_town`."""
