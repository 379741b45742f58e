"""Predict missing links in biomedical knowledge graphs inside Neo4j."""
