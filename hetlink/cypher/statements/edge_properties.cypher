UNWIND $ids AS id
MATCH ()-[edge]->() WHERE id(edge) = id
RETURN collect([id, properties(edge)]) AS found
