"""Everything that talks to Neo4j. The statements are the `.cypher` files beside this one."""
