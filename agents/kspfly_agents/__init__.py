"""Learners, evaluation and the command line."""
