"""The links and the style sheet for Neo4j Browser."""
