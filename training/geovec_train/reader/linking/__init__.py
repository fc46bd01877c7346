"""Training the network that links words to a catalogue."""
