// Pairs that several methods predict, by the number of methods and then by their mean score.
// Each method's latest run counts, where it has the pair among the `top` of either end. The degree baseline has no vote.
// :param {node: null, top: 5, relation: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
UNWIND [type IN run.predicted_types | substring(type, size('PREDICTED_'))] AS relation
WITH graph, run, relation WHERE coalesce(relation = $relation, true) AND run.method <> 'degree'
WITH graph, run, relation ORDER BY run.created DESC
WITH graph, relation, run.method AS method, collect(run)[0] AS run
WITH graph, relation, collect(run.id) AS ids WHERE size(ids) > 1
WITH graph, collect('PREDICTED_' + relation) AS types, reduce(every = [], some IN collect(ids) | every + some) AS ids,
     collect(CASE WHEN any(name IN graph.symmetric WHERE name CONTAINS relation) THEN 'PREDICTED_' + relation END) AS mutual
CALL (graph, types) {
  WITH * WHERE $node IS NULL
  MATCH (a)-[p:$any(types)]->(b)
  RETURN p, a, b
  UNION ALL
  WITH * WHERE $node IS NOT NULL
  MATCH (node) WHERE coalesce(graph.label IN labels(node), true)
  WITH * WHERE toLower(toString($node)) IN
    [toLower(toStringOrNull(node[graph.name_property])), toLower(toStringOrNull(node[graph.identifier_property]))]
    AND any(kind IN labels(node) WHERE kind IN graph.kinds)
  MATCH (node)-[p:$any(types)]-()
  RETURN DISTINCT p, startNode(p) AS a, endNode(p) AS b
}
WITH * WHERE p.rank <= $top OR p.reverse_rank <= $top
// Two methods may store a symmetric pair in opposite directions.
WITH graph, ids, type(p) AS type, collect(p) AS votes, CASE WHEN NOT type(p) IN mutual THEN [a, b] WHEN elementId(a) > elementId(b)
  AND any(kind IN labels(a) WHERE kind IN labels(b) AND kind + ':' + substring(type(p), size('PREDICTED_')) + ':' + kind IN graph.symmetric)
  THEN [b, a] ELSE [a, b] END AS pair
WHERE size(votes) > 1
WITH graph, type, pair, [p IN votes WHERE p.run IN ids] AS votes WHERE size(votes) > 1
WITH graph, substring(type, size('PREDICTED_')) AS relation, pair, votes,
     reduce(sum = 0.0, p IN votes | sum + p.score) / size(votes) AS score
WITH * ORDER BY size(votes) DESC, score DESC LIMIT toInteger($limit)
WITH graph, relation, score, pair[0] AS source, pair[1] AS target,
     COLLECT { MATCH (run:Hetlink:Run) WHERE run.id IN [p IN votes | p.run] RETURN run ORDER BY run.method } AS runs
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       [run IN runs | run.method] AS methods, score AS mean_score, any(run IN runs WHERE run.stale) AS stale,
       graph.name AS graph
