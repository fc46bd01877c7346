"""Fine-tuning the model on a layer, and the checkpoints that come of it."""
