"""Shortlists, explanations and doubts: what a model and the whole graph, held in memory, say of single pairs."""
