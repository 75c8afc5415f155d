"""Mutants of a torch model. The only part of the runner that always needs torch."""
