"""Array types, compilation, and random streams for batches of worlds."""
