"""Reading, repairing and projecting vector data."""
