"""Schemes that hide a digital signature in the text."""
