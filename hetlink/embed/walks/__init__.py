"""Random walks, and skip-gram on them."""
