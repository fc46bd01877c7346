"""What leaves the project: the catalogue, features and the render."""
