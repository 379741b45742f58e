MATCH (n:`<label>`)
RETURN labels(n) AS labels, count(*) AS nodes
