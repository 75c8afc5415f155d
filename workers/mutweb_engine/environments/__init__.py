"""Builds and caches what a project's tests need: its Python, its dependencies, itself, and its weights."""
