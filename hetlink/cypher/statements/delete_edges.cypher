MATCH (a:`<graph>`)-[edge:`<type>`]->(b:`<graph>`)
WHERE a.hetlink_key IS NOT NULL AND b.hetlink_key IS NOT NULL
CALL (edge) { DELETE edge } IN TRANSACTIONS OF 25000 ROWS
