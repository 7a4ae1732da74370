"""The suites of results.py, and what they share. A suite lists its parts in PARTS."""
