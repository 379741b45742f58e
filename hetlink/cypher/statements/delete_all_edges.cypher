UNWIND $ids AS id
MATCH (n:`<graph>`)-[edge]->() WHERE id(n) = id
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 25000 ROWS
