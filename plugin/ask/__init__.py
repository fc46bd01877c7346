"""A question's way from the panel to the backend and back."""
