"""A graph outside the database: its nodes and edges, and its split into folds."""
