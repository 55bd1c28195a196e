"""Schemes that carry a short message."""
