MATCH (n:`<labels>`)
WHERE none(label IN labels(n) WHERE label IN $other_labels)
WITH [label IN labels(n) WHERE label IN $labels] AS labels
WHERE size(labels) > 1
RETURN labels LIMIT 1
