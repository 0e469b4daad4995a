"""Crashes, faults, crowds and damaged input, at any size. See `python -m benchmarks.soak -h`."""
