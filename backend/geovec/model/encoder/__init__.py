"""The encoders of polygons (paper 3.2) and of small map symbols."""
