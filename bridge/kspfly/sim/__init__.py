"""A compiled six-degree-of-freedom simulator with the stock flight model of the game."""
