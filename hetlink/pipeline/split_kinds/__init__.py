"""The kinds of split: which edges each holds out, and what else it hides."""
