MATCH (batch:Hetlink:PendingBatch {run: $run})
RETURN count(*) AS batches
