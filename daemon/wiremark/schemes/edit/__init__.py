"""Schemes keyed by position and not by context, so that an edit spoils little."""
