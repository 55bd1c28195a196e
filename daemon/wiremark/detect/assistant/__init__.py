"""The small model that sharpens a check by estimating each token's probability."""
