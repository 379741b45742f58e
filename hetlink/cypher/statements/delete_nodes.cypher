UNWIND $nodes AS id
CALL (id) {
  MATCH (n) WHERE elementId(n) = id
  WITH n, COUNT { (n)--() } AS attached, [(embedding:Hetlink:Embedding)-->(n) | embedding] AS embeddings
  FOREACH (embedding IN embeddings | DETACH DELETE embedding)
  DETACH DELETE n
  RETURN attached
} IN TRANSACTIONS OF 1000 ROWS
RETURN sum(attached) AS relationships
