"""One vessel in the game: what it reports, and how it is controlled."""
