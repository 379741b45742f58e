// The known paths behind a prediction, strongest first. Browser draws them.
// A pair without evidence gets its known paths of one or two steps, or else of three.
// :param {source: "Escitalopram", target: "alcohol dependence", relation: null, graph: null, limit: 12}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (source) WHERE coalesce(graph.label IN labels(source), true)
WITH * WHERE toLower(toString($source)) IN
  [toLower(toStringOrNull(source[graph.name_property])), toLower(toStringOrNull(source[graph.identifier_property]))]
  AND any(kind IN labels(source) WHERE kind IN graph.kinds)
WITH graph, source
MATCH (target) WHERE coalesce(graph.label IN labels(target), true)
WITH * WHERE toLower(toString($target)) IN
  [toLower(toStringOrNull(target[graph.name_property])), toLower(toStringOrNull(target[graph.identifier_property]))]
  AND any(kind IN labels(target) WHERE kind IN graph.kinds)
WITH graph, source, target WHERE source <> target
OPTIONAL MATCH (source)-[p]-(target)
WHERE type(p) STARTS WITH 'PREDICTED_' AND coalesce(type(p) = 'PREDICTED_' + $relation, true)
  AND EXISTS { (:Hetlink:Run {id: p.run, graph: graph.name, status: 'finished'}) }
OPTIONAL MATCH (run:Hetlink:Run {id: p.run})
WITH graph, run, p, coalesce(startNode(p), source) AS a, coalesce(endNode(p), target) AS b,
     coalesce(p.evidence, []) AS texts
ORDER BY p IS NULL, texts = [], run.stale, a <> source, run.created DESC LIMIT 1

// Each kind of path as steps. The run lists three for each kind, the unused ones empty.
WITH graph, run, p, a, b, CASE WHEN texts = []
  THEN [length IN [1, 2, 3] | {steps: [i IN range(1, length) | {types: graph.types}]}]
  ELSE [text IN texts | [k IN range(0, size(run.path_kinds) - 1) WHERE run.path_kinds[k] = text | {
    text: text,
    steps: [i IN range(3 * k, 3 * k + 2) WHERE run.path_types[i] <> '' |
      {types: [run.path_types[i]], forward: run.path_forward[i], kind: run.path_labels[i]}]
  }][0]] END AS plans

CALL (graph, a, b, plans) {
  UNWIND range(0, size(plans) - 1) AS plan
  WITH plan, plans[plan].steps AS steps
  WITH plan, steps, steps[0].types AS first, steps[1].types AS second, steps[-1].types AS last
  WITH *, [(a)-[e]-(n) WHERE type(e) IN first | n] AS near, [(b)-[e]-(n) WHERE type(e) IN last | n] AS far
  WHERE size(steps) < 3 OR plans[plan].text IS NOT NULL OR none(n IN near WHERE n IN far)
  // A search from both ends, whose middle step is taken from the side with fewer edges.
  WITH *, reduce(sum = 0, n IN near | sum + COUNT { (n)--() }) < reduce(sum = 0, n IN far | sum + COUNT { (n)--() }) AS onward
  CALL (a, b, steps, first, second, last, onward) {
    WITH * WHERE size(steps) = 1
    MATCH path = (a)-[e]-(b) WHERE type(e) IN first
    RETURN path
    UNION ALL
    WITH * WHERE size(steps) = 2
    MATCH path = (a)-[e]-(m)-[g]-(b) USING JOIN ON m WHERE type(e) IN first AND type(g) IN last
    RETURN path
    UNION ALL
    WITH * WHERE size(steps) = 3 AND onward
    MATCH path = (a)-[e]-(m)-[f]-(n)-[g]-(b) USING JOIN ON n WHERE type(e) IN first AND type(f) IN second AND type(g) IN last
    RETURN path
    UNION ALL
    WITH * WHERE size(steps) = 3 AND NOT onward
    MATCH path = (a)-[e]-(m)-[f]-(n)-[g]-(b) USING JOIN ON m WHERE type(e) IN first AND type(f) IN second AND type(g) IN last
    RETURN path
  }
  WITH plan, steps, path, nodes(path) AS nodes, relationships(path) AS edges
  WHERE all(i IN range(0, size(steps) - 1) WHERE NOT nodes[i + 1] IN nodes[..i + 1] AND (
    steps[i].kind IS NULL
    OR steps[i].kind IN labels(nodes[i + 1]) AND (
      (startNode(edges[i]) = nodes[i]) = steps[i].forward
      OR steps[i].kind IN labels(nodes[i]) AND steps[i].kind + ':' + type(edges[i]) + ':' + steps[i].kind IN graph.symmetric)))
  // An edge that is listed twice makes one path.
  WITH plan, nodes, [e IN edges | type(e)] AS types, collect(path)[0] AS path

  // Each inner node damps a path by its degrees. Paths share nodes, so these are counted once.
  UNWIND CASE size(types) WHEN 1 THEN [0] ELSE range(1, size(types) - 1) END AS i
  WITH nodes[i] AS inner, CASE i WHEN 0 THEN [] ELSE types[i - 1..i + 1] END AS types, collect([plan, path]) AS uses
  WHERE coalesce(graph.label IN labels(inner), true) AND any(kind IN labels(inner) WHERE kind IN graph.kinds)
  WITH uses, reduce(product = 1.0, type IN types | product * COUNT { (inner)-[e]-() WHERE type(e) = type }) AS degrees
  UNWIND uses AS use
  WITH use[0] AS plan, use[1] AS path, collect(degrees) AS degrees WHERE size(degrees) >= length(path) - 1
  WITH plan, path, (degrees[0] * coalesce(degrees[1], 1)) ^ -0.4 AS weight ORDER BY weight DESC, path

  // The kinds take turns, so that one cannot fill the limit.
  WITH plan, collect([path, weight])[..toInteger($limit)] AS found
  UNWIND range(0, size(found) - 1) AS turn
  RETURN plan, turn, found[turn][0] AS path, found[turn][1] AS weight ORDER BY turn, plan LIMIT toInteger($limit)
}
WITH *, nodes(path) AS nodes
RETURN path, weight, plans[plan].text AS evidence,
       [n IN nodes | toString(coalesce(n[graph.name_property], n[graph.identifier_property]))] AS names,
       [n IN nodes | n[graph.identifier_property]] AS identifiers,
       [n IN nodes | [kind IN labels(n) WHERE kind IN graph.kinds][0]] AS kinds,
       substring(type(p), size('PREDICTED_')) AS relation, p.score AS score, p.prior AS prior,
       run.method AS method, run.stale AS stale, graph.name AS graph
ORDER BY plan, turn
