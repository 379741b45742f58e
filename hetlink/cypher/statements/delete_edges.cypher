UNWIND $ids AS id
MATCH ()-[edge]->() WHERE id(edge) = id
DELETE edge
