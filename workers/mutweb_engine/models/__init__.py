"""The analyses of declared models."""
