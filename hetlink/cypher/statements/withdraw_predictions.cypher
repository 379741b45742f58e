// One that is kept, or has a user's note, takes its run's id into `method`: a pair has one edge for each method.
UNWIND $edges AS id
MATCH ()-[p]->() WHERE id(p) = id AND p.run IN $runs
WITH p, $keep OR any(key IN keys(p) WHERE NOT (key IN $own_keys OR key STARTS WITH $own_prefix)) AS stays
FOREACH (_ IN CASE WHEN stays THEN [1] ELSE [] END | SET p.method = $method + ' (' + p.run + ')')
WITH p WHERE NOT stays
DELETE p
