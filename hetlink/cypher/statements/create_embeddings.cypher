UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
CREATE (embedding:Hetlink:Embedding:`<index>` {run: $run})-[:HETLINK_EMBEDS]->(n)
WITH embedding, i
CALL db.create.setNodeVectorProperty(embedding, 'vector', $vectors[i])
