"""Ranks, metrics, clustering and reports. Knows scorers, not methods."""
