"""What schemes are made of: keyed randomness, sampling rules and the window scheme."""
