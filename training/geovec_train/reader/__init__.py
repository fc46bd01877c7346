"""Trains the question reader on questions generated over made-up catalogues."""
