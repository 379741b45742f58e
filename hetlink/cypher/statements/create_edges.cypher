// Each node is looked up once; $sources and $targets are positions in $nodes. One plan serves every type.
UNWIND range(0, size($nodes) - 1) AS position
MATCH (n) WHERE id(n) = $nodes[position]
WITH n ORDER BY position
WITH collect(n) AS nodes WHERE size(nodes) = size($nodes)
UNWIND range(0, size($sources) - 1) AS i
WITH i, nodes[$sources[i]] AS a, nodes[$targets[i]] AS b
CREATE (a)-[:$($type) `<properties>`]->(b)
RETURN count(*) AS created
