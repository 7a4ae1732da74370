"""Talking to kRPC, and keeping hold of the game's clock."""
