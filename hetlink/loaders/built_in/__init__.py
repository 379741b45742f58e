"""The graphs that hetlink knows by name."""
