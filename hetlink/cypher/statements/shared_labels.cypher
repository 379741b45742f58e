MATCH (n:`<labels>`)
WHERE n.hetlink_key IS NULL
WITH [label IN labels(n) WHERE label IN $labels] AS labels
WHERE size(labels) > 1
RETURN labels LIMIT 1
