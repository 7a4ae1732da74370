"""Policies: what turns observations into actions, and how one is stored and found."""
