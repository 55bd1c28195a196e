"""Schemes that use a small trained network."""
