// Neo4j keeps these counts, so it reads no edge.
RETURN COUNT { (:`<label>`)-[:`<type>`]->() } + COUNT { ()-[:`<type>`]->(:`<label>`) } AS ends
