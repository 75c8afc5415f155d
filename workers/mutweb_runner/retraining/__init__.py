"""Trains a declared model, as it is or as a mutant."""
