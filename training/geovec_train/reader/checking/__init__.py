"""Training the network that checks a reading against its question."""
