MATCH (a:`<labels>`)-[:`<type>`]->(b:`<labels>`)
RETURN DISTINCT [label IN labels(a) WHERE label IN $labels][0] AS source, [label IN labels(b) WHERE label IN $labels][0] AS target
ORDER BY source, target
