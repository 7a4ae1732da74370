"""Holding an altitude, a Mach number and a heading."""
