"""The URL table, by subject."""
