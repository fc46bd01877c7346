"""GeoVec-VLM: polygons enter a vision-language model as geometry tokens."""
