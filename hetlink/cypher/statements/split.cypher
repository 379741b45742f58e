// rand() has no seed, so edges are shuffled by the $hashes of their ends' identifiers and six seeded constants $c.
// Two nodes get one turn, whichever is the source and whatever joins them. Every product stays under 2^63.
MATCH (a:`<graph_source>`:`<source>`)-[:`<type>`]->(b:`<graph_target>`:`<target>`)
WHERE a <> b
WITH id(a) AS s, id(b) AS t
WITH DISTINCT CASE WHEN $symmetric AND s > t THEN t * $span + s ELSE s * $span + t END AS pair
WITH pair, $hashes[toString(pair / $span)] AS s, $hashes[toString(pair % $span)] AS t
WHERE s IS NOT NULL AND t IS NOT NULL
WITH pair, s, (CASE WHEN s < t THEN s * $c[0] + t * $c[1] ELSE t * $c[0] + s * $c[1] END + $c[2]) % 2147483647 AS mixed
ORDER BY reduce(h = mixed, k IN $c[3..] | (h * h + k) % 2147483647) * 2147483648 + mixed, s
WITH collect(pair) AS shuffled
WITH shuffled, toInteger(round($test * size(shuffled))) AS tested, toInteger(round($validation * size(shuffled))) AS validated
RETURN shuffled[..tested] AS test, shuffled[tested..tested + validated] AS validation, shuffled[tested + validated..] AS train
