"""Reaching a backend: the HTTP client, the local process and its set-up."""
