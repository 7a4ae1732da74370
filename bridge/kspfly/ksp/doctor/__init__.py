"""Checking the game, its set-up and an aircraft file against each other."""
