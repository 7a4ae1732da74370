"""JSBSim as a backend: an outside world, whose physics is neither ours nor the game's."""
