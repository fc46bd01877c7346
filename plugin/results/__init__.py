"""An answer's rows, as tables, layers and files."""
