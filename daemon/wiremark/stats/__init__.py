"""The statistics of a check: null laws, scores, exact tails and the search for passages."""
