"""Inputs that expose survivors, and tests made from them."""
