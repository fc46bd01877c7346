"""The bundled sample: a made-up town, drawn by scripts/sample_town. No lot, street or owner in it is real."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("alewife.gpkg")
ELEVATION = Path(__file__).with_name("elevation.tif")
