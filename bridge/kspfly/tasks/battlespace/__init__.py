"""Battlespace: the published 2-D team game."""
