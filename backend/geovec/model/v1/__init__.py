"""What only version 1 checkpoints need."""
