"""Many experiments at once: grids, clusters and batch files."""
