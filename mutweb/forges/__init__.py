"""Webhooks in, comments out."""
