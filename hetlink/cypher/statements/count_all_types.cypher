// What count_type.cypher gives, for all types at once, by reading every edge.
MATCH (n:`<label>`)-[edge]-(other)
RETURN type(edge) AS type, sum(CASE WHEN n = other THEN 2 ELSE 1 END) AS ends
