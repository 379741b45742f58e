// The sources, or else the targets, that have an edge of the relation, shuffled as split.cypher shuffles edges.
MATCH (a:`<graph_source>`:`<source>`)-[:`<type>`]->(b:`<graph_target>`:`<target>`)
WHERE a <> b AND $hashes[toString(id(a))] IS NOT NULL AND $hashes[toString(id(b))] IS NOT NULL
UNWIND CASE WHEN $symmetric THEN [a, b] WHEN $sources THEN [a] ELSE [b] END AS node
WITH DISTINCT id(node) AS node
WITH node, ($hashes[toString(node)] * $c[0] + $c[2]) % 2147483647 AS mixed
ORDER BY reduce(h = mixed, k IN $c[3..] | (h * h + k) % 2147483647), mixed
WITH collect(node) AS shuffled
WITH shuffled, toInteger(round($test * size(shuffled))) AS tested, toInteger(round($validation * size(shuffled))) AS validated
RETURN shuffled[..tested] AS test, shuffled[tested..tested + validated] AS validation
