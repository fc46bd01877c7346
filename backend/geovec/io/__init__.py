"""Reading layers, tables and map images from files."""
