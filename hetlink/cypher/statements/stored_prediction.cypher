MATCH (source)-[p:`<type>` {run: $run}]-(target)
WHERE elementId(source) = $source AND elementId(target) = $target AND ($symmetric OR startNode(p) = source)
RETURN p.score AS score, p.prior AS prior
