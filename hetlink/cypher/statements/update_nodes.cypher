UNWIND $updates AS update
MATCH (n) WHERE id(n) = update[0]
SET n += update[1]
