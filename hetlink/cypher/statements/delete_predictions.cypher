MATCH ()-[prediction:`<type>` {run: $id}]->()
WITH prediction LIMIT $limit
DELETE prediction
RETURN count(*) AS deleted
