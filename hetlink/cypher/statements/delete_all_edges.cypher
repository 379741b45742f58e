MATCH (:`<graph>`)-[edge]->()
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 25000 ROWS
