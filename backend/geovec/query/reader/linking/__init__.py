"""Links everyday words to a catalogue's layers, fields and values, by spelling and by meaning."""
