MATCH (a:`<labels>`)-[:`<type>`]->(b:`<labels>`)
WHERE a.hetlink_key IS NULL AND b.hetlink_key IS NULL
RETURN DISTINCT [label IN labels(a) WHERE label IN $labels][0] AS source, [label IN labels(b) WHERE label IN $labels][0] AS target
ORDER BY source, target
