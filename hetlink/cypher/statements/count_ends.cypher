CALL () { MATCH (:`<label>`)-[edge]->() RETURN count(edge) AS outgoing }
CALL () { MATCH ()-[edge]->(:`<label>`) RETURN count(edge) AS incoming }
CALL () { MATCH (n:`<label>`) RETURN count(n) AS nodes }
RETURN outgoing + incoming AS ends, nodes
