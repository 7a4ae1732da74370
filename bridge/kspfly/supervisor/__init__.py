"""Run-time assurance, in its simplex form: it decides who flies, on any backend."""
