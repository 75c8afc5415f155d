"""Evidence as HTML and as terminal text."""
