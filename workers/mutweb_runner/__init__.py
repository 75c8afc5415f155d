"""Runs inside the tested project's interpreter (Python 3.9 and later) and only measures."""
