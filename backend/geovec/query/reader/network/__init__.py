"""The reader's network, its grammar and its weights."""
