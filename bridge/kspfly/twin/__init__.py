"""Twins: aircraft files that are fitted to flight logs."""
