"""Checking every row of a large corpus, on all cores or on a Ray cluster."""
