"""Benchmarks of time and memory. `benchmark.py` is `relis experiment speed`."""
