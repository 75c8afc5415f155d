"""Runs, the leased jobs that do them, and what they found."""
