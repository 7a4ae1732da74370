"""Dogfight: the contest of Battlespace, flown by real aircraft."""
