// Try i picks from $sources and $targets by two seeded hashes of i or, if $exhaustive, is the i-th pair with a hashed turn.
// Known edges join the tries with turn -1, so the earliest turn of each pair rejects both them and repeats.
CALL () {
  MATCH (a:`<graph_source>`:`<source>`)-[:`<type>`]->(b:`<graph_target>`:`<target>`)
  RETURN id(a) AS s, id(b) AS t, -1 AS turn
  UNION ALL
  UNWIND range(0, $tries - 1) AS i
  WITH i,
       reduce(h = (i * $c[0] + $c[1]) % 2147483647, k IN $c[2..] | (h * h + k) % 2147483647) AS x,
       reduce(h = (i * $d[0] + $d[1]) % 2147483647, k IN $d[2..] | (h * h + k) % 2147483647) AS y
  RETURN $sources[CASE WHEN $exhaustive THEN i / size($targets) ELSE x % size($sources) END] AS s,
         $targets[CASE WHEN $exhaustive THEN i ELSE y END % size($targets)] AS t,
         CASE WHEN $exhaustive THEN x * 2147483648 + i ELSE i END AS turn
}
WITH s, t, turn
WHERE s <> t
WITH CASE WHEN $symmetric AND s > t THEN t * $span + s ELSE s * $span + t END AS pair, min(turn) AS turn
WHERE turn >= 0
WITH pair ORDER BY turn LIMIT $count
RETURN collect(pair) AS pairs
