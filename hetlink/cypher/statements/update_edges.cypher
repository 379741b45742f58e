UNWIND $updates AS update
MATCH ()-[edge]->() WHERE id(edge) = update[0]
SET edge += update[1]
