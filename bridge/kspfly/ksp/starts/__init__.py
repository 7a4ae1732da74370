"""Getting aircraft to the start of an episode."""
