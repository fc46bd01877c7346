"""Freely written questions with their labels. `README.md` gives the notation."""
