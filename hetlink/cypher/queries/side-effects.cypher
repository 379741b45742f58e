// A compound's likely side effects: its top predicted ones, then all that are known.
// `types` is a regular expression for the relations that hold side effects. Run one of them to get predictions.
// :param {node: "Topiramate", types: "(?i).*(causes|side.?effect|drug.effect|adverse).*", method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (node) WHERE coalesce(graph.label IN labels(node), true)
WITH * WHERE toLower(toString($node)) IN
  [toLower(toStringOrNull(node[graph.name_property])), toLower(toStringOrNull(node[graph.identifier_property]))]
  AND any(kind IN labels(node) WHERE kind IN graph.kinds)
UNWIND [type IN graph.types WHERE type =~ $types] AS relation
CALL (graph, node, relation) {
  MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
  WHERE 'PREDICTED_' + relation IN run.predicted_types AND coalesce(run.method = toLower($method), true)
  WITH run ORDER BY run.stale, run.method <> 'ensemble', run.created DESC LIMIT 1
  MATCH (node)-[p]-(effect) WHERE type(p) = 'PREDICTED_' + relation AND p.run = run.id
  RETURN effect, p, run ORDER BY p.score DESC, p.rank LIMIT toInteger($limit)
  UNION
  MATCH (node)-[known]-(effect)
  WHERE type(known) = relation AND coalesce(graph.label IN labels(effect), true)
  RETURN effect, null AS p, null AS run
}
RETURN node[graph.name_property] AS node_name, relation,
       effect[graph.identifier_property] AS effect, effect[graph.name_property] AS effect_name, p IS NULL AS known,
       p.score AS score, p.prior AS prior, run.method AS method, run.stale AS stale, graph.name AS graph
ORDER BY graph, known, score DESC, effect_name
