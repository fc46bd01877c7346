"""The bundled sample: 925 parcels and their surroundings at Alewife, Cambridge, Massachusetts. See CREDITS.md."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("alewife.gpkg")
