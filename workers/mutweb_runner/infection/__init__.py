"""Watches the values of a clean run, and works out what each mutant would have changed in it."""
