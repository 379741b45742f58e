// A symmetric pair that the new run ranks from its other end.
UNWIND range(0, size($edges) - 1) AS i
MATCH (a)-[old]->(b) WHERE id(old) = $edges[i] AND old.run IN $runs
CREATE (b)-[p:$($type)]->(a)
SET p = properties(old)
SET p += `<properties>`
DELETE old
