MATCH (batch:Hetlink:PendingBatch {run: $run})
WITH batch ORDER BY batch.number LIMIT 1
WITH batch, batch.content AS content
DELETE batch
RETURN content
