// Each row is [the element id of the stored node or null, its properties].
UNWIND range(0, size($rows) - 1) AS i
CALL (i) {
  WITH i, $rows[i] AS row WHERE row[0] IS NULL
  CREATE (n:`<graph>`:`<kind>`) SET n = row[1]
  RETURN n
  UNION ALL
  WITH i, $rows[i] AS row WHERE row[0] IS NOT NULL
  MATCH (n) WHERE elementId(n) = row[0] SET n += row[1]
  RETURN n
}
WITH n ORDER BY i
RETURN collect(elementId(n)) AS nodes
