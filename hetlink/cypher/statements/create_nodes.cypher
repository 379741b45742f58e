UNWIND range(0, $count - 1) AS i
CREATE (n:$($labels) `<properties>`)
WITH n ORDER BY i
RETURN collect(id(n)) AS nodes
