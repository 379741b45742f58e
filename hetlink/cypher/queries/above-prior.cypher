// Candidates far above their prior: specific findings rather than popular nodes.
// `lift` is score / prior. A ratio of two tiny numbers means little, so a score must reach `min_score`.
// :param {node: null, min_score: 0.05, relation: null, method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
UNWIND [type IN run.predicted_types | substring(type, size('PREDICTED_'))] AS relation
WITH graph, run, relation
WHERE coalesce(relation = $relation, true) AND coalesce(run.method = toLower($method), true)
WITH graph, run, relation ORDER BY run.stale, run.method <> 'ensemble', run.created DESC
WITH graph, relation, collect(run)[0] AS run
WITH graph, collect('PREDICTED_' + relation) AS types, collect([relation, run.id]) AS chosen
CALL (graph, types) {
  WITH * WHERE $node IS NULL
  MATCH ()-[p:$any(types)]->()
  RETURN p
  UNION ALL
  WITH * WHERE $node IS NOT NULL
  MATCH (node) WHERE coalesce(graph.label IN labels(node), true)
  WITH * WHERE toLower(toString($node)) IN
    [toLower(toStringOrNull(node[graph.name_property])), toLower(toStringOrNull(node[graph.identifier_property]))]
    AND any(kind IN labels(node) WHERE kind IN graph.kinds)
  MATCH (node)-[p:$any(types)]-()
  RETURN DISTINCT p
}
WITH graph, chosen, p WHERE p.score >= $min_score
WITH graph, chosen, p, substring(type(p), size('PREDICTED_')) AS relation
WHERE [relation, p.run] IN chosen AND p.score > p.prior > 0
WITH graph, relation, p, p.score / p.prior AS lift ORDER BY lift DESC LIMIT toInteger($limit)
MATCH (run:Hetlink:Run {id: p.run})
WITH graph, relation, run, p, lift, startNode(p) AS source, endNode(p) AS target
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       p.score AS score, p.prior AS prior, lift, run.method AS method, run.stale AS stale, graph.name AS graph
ORDER BY lift DESC
