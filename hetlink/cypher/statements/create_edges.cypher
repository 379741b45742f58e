// Each node is looked up once; $sources and $targets are positions in $nodes.
UNWIND range(0, size($nodes) - 1) AS position
MATCH (n) WHERE id(n) = $nodes[position]
WITH n ORDER BY position
WITH collect(n) AS nodes WHERE size(nodes) = size($nodes)
UNWIND range(0, size($sources) - 1) AS i
WITH i, nodes[$sources[i]] AS a, nodes[$targets[i]] AS b
CREATE (a)-[edge:`<type>`]->(b)
SET edge = coalesce($properties[i], {})
RETURN count(*) AS created
