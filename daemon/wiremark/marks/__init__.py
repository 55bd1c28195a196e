"""The maths of watermarks, with no I/O."""
