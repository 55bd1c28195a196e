"""Keys: what one holds, how it is stored, and how it is shared."""
