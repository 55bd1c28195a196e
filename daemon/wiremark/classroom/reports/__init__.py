"""The files that a teacher saves, and verifying them later."""
