// A prediction is annotated if it has a property that hetlink did not write.
MATCH (a:`<source>`)-[p:`<predicted>`]->(b:`<target>`) WHERE p.run IN $runs
WITH id(a) * 2147483648 + id(b) AS pair, id(p) AS edge, [key IN keys(p) WHERE NOT key IN $own_keys] AS keys
RETURN collect(pair) AS pairs, collect(edge) AS edges,
       collect(CASE WHEN any(key IN keys WHERE NOT key STARTS WITH $own_prefix) THEN edge END) AS annotated,
       collect(DISTINCT [key IN keys WHERE key STARTS WITH $own_prefix]) AS class_keys
