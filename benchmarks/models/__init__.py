"""Model mutation, training mutation and screening, on real models and data. See docs/models.md."""
