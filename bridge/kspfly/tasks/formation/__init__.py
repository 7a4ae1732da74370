"""Wingmen that join a lead and stay with it."""
