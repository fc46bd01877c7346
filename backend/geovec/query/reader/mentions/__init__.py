"""Finding the names, letters and amounts in a question."""
