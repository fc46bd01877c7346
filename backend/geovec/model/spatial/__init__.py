"""The object, role and relation states, and their fusion with the text (paper 3.3 and 3.4)."""
