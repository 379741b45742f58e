// The top candidates for a disease, compound, gene or other node.
// Each relation is answered by one run: that of `method`, else the ensemble's, else the latest.
// :param {node: "epilepsy syndrome", relation: null, method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (node) WHERE coalesce(graph.label IN labels(node), true)
WITH * WHERE toLower(toString($node)) IN
  [toLower(toStringOrNull(node[graph.name_property])), toLower(toStringOrNull(node[graph.identifier_property]))]
  AND any(kind IN labels(node) WHERE kind IN graph.kinds)
MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
UNWIND [type IN run.predicted_types | substring(type, size('PREDICTED_'))] AS relation
WITH graph, node, run, relation
WHERE coalesce(relation = $relation, true) AND coalesce(run.method = toLower($method), true)
WITH graph, node, run, relation ORDER BY run.stale, run.method <> 'ensemble', run.created DESC
WITH graph, node, relation, collect(run)[0] AS run
CALL (node, relation, run) {
  MATCH (node)-[p]-() WHERE type(p) = 'PREDICTED_' + relation AND p.run = run.id
  RETURN p ORDER BY p.score DESC, p.rank, p.reverse_rank LIMIT toInteger($limit)
}
WITH graph, relation, run, p, startNode(p) AS source, endNode(p) AS target
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       p.score AS score, p.prior AS prior, run.method AS method, run.stale AS stale, graph.name AS graph,
       p.evidence[0] AS evidence
ORDER BY graph, relation, score DESC
