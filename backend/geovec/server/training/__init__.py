"""Running and following a fine-tuning."""
