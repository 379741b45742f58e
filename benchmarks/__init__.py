"""Measures hetlink's speed. Run `python -m benchmarks --help` from the repository's root."""
