"""torch's random generators, which several engines' marks depend on bit for bit."""
