MATCH (embedding:Hetlink:Embedding {run: $id})
WITH embedding LIMIT $limit / 10
DETACH DELETE embedding
RETURN count(*) AS deleted
