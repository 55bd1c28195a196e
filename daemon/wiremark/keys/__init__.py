"""The key record, and where keys are kept."""
