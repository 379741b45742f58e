// A prediction that has become a known edge or a known negative hands its notes to that edge.
MATCH (a:`<source>`)-[p:`<predicted>`]->(b:`<target>`) WHERE p.run IN $runs
MATCH (a)-[known:`<types>`]-(b) WHERE $symmetric OR startNode(known) = a
WITH p, p.run AS run, collect(known)[0] AS known
FOREACH (key IN [key IN keys(p) WHERE NOT (key IN $own_keys OR key STARTS WITH $own_prefix)] |
  SET known[key] = coalesce(known[key], p[key]))
DELETE p
RETURN count(*) AS settled
