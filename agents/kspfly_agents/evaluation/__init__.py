"""Scoring policies: over episodes, beside baselines, and against opponents."""
