"""A class's submissions in, a table and signed reports out."""
