"""Methods that need no watermark, for comparison."""
