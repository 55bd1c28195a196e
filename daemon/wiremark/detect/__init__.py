"""Text in, report out."""
