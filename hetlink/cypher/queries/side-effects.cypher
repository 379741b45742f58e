// A compound's likely side effects: its top predicted ones, then all that are known.
// `types` is a regular expression for the relations that hold side effects. Run one of them to get predictions.
// :param {node: "Topiramate", types: "(?i).*(causes|side.?effect|drug.effect|adverse).*", method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${find_node}
CALL (graph, node) {
  ${answering_runs}
  WITH * WHERE relation =~ $types
  ${best_of_node}
  RETURN relation, CASE startNode(p) WHEN node THEN endNode(p) ELSE startNode(p) END AS effect,
         p, rank, run, note, [full_name, as_source] AS list
  UNION
  WITH [type IN graph.types WHERE type =~ $types] AS relations
  MATCH (node)-[known]-(effect)
  WHERE type(known) IN relations AND coalesce(graph.label IN labels(effect), true)
  RETURN type(known) AS relation, effect, null AS p, null AS rank, null AS run, null AS note, null AS list
}
RETURN node[graph.name_property] AS node_name, relation,
       effect[graph.identifier_property] AS effect, effect[graph.name_property] AS effect_name, p IS NULL AS known,
       p.score AS score, p.prior AS prior, rank, run.method AS method, run.stale AS stale, graph.name AS graph, note
ORDER BY graph, known, list, node, rank, effect_name
