"""From weighed trials to the verdict and its report."""
