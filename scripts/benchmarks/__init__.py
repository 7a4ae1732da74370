"""The parts of benchmark.py. Each has `measure(rounds)`, which yields results."""
