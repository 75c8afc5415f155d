"""Prices parcels and sorts them by size."""
