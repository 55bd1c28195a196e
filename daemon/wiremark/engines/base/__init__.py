"""What the engines' formats have in common."""
