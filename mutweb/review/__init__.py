"""Votes on findings, and the weights that they give the engine."""
