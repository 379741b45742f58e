// Neo4j keeps these counts, so it reads no edge.
CALL () { MATCH (:`<label>`)-[edge:`<type>`]->() RETURN count(edge) AS outgoing }
CALL () { MATCH ()-[edge:`<type>`]->(:`<label>`) RETURN count(edge) AS incoming }
RETURN outgoing + incoming AS ends
