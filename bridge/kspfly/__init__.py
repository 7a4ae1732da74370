"""Kerbal Space Program aircraft behind Gymnasium and PettingZoo."""
