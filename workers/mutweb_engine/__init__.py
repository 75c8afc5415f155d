"""Makes mutants, has the runner try them, and judges the results. Never loads tested code."""
