"""Drives the installed node from another process, for `scripts/demo`, the tests and the benchmarks."""
