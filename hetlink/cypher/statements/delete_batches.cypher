MATCH (batch:Hetlink:PendingBatch {run: $id})
WITH batch LIMIT 10
DELETE batch
RETURN count(*) AS deleted
