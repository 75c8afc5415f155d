"""Votes on findings, what is learnt from them and from earlier runs, and how that steers the next run."""
