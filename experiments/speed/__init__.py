"""Benchmarks of time and memory. `benchmarks.py` is `relis experiment speed`."""
