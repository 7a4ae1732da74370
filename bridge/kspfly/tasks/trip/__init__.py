"""Runway to runway: a scripted navigator gives the goals, and any pilot flies them."""
