"""Holding a place beside a lead. The formation task and the game's backend both fly by it."""
