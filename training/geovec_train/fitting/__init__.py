"""Training of the vision-language model (paper A.3)."""
