"""Pictures of predictions: in Neo4j Browser, or on a page that needs no server."""
