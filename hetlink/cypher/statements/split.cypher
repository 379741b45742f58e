// rand() has no seed, so the edges are shuffled by a hash of their keys and six seeded constants $c.
// Every product stays under 2^63. Both directions of a symmetric edge are one pair.
MATCH (a:`<graph>`:`<source>`)-[:`<type>`]->(b:`<graph>`:`<target>`)
WHERE a <> b
WITH a.hetlink_key AS s, b.hetlink_key AS t
WITH DISTINCT CASE WHEN $symmetric AND s > t THEN t * 2147483648 + s ELSE s * 2147483648 + t END AS pair
WITH pair, (pair / 2147483648 * $c[0] + pair % 2147483648 * $c[1] + $c[2]) % 2147483647 AS mixed
ORDER BY reduce(h = mixed, k IN $c[3..] | (h * h + k) % 2147483647), pair
WITH collect(pair) AS pairs
WITH pairs, toInteger(round($test * size(pairs))) AS tested, toInteger(round($validation * size(pairs))) AS validated
RETURN pairs[..tested] AS test, pairs[tested..tested + validated] AS validation, pairs[tested + validated..] AS train
