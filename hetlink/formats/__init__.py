"""Models and exports on disk, and the migration of each version."""
