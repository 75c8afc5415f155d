"""Reuses a verdict while nothing that it could depend on has changed."""
