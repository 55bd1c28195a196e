"""A check's report, and every sentence in it."""
