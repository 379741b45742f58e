MATCH path = ()-[p:`<type>` {run: $run}]->()
RETURN path ORDER BY p.score DESC LIMIT $limit
