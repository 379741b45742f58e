MATCH (a)-[:`<type>`]->(b)
WHERE a:`<labels>` OR b:`<labels>`
RETURN labels(a) AS source, labels(b) AS target, count(*) AS edges
