// The known paths behind a prediction, strongest first. Browser draws them with the predicted edge.
// A pair without evidence gets its known paths of one or two steps, or else of three.
// :param {source: "Escitalopram", target: "alcohol dependence", relation: null, graph: null, limit: 12}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${find_source}
WITH graph, source AS first_given
${find_target}
WITH graph, first_given, target AS second_given WHERE first_given <> second_given

// The prediction between the two, in either order. One with evidence comes first.
OPTIONAL CALL (graph, first_given, second_given) {
  MATCH (first_given)-[p${predicted_types}]-(second_given) WHERE type(p) STARTS WITH 'PREDICTED_'
  ${finished_runs}
  WITH *, startNode(p) AS source, endNode(p) AS target
  WHERE p.run = run.id AND type(p) = 'PREDICTED_' + relation AND coalesce($relation IN [relation, full_name], true)
    AND source_kind IN labels(source) AND target_kind IN labels(target)
    AND NOT ${is_known}
  RETURN p, run
}
WITH graph, run, p, coalesce(startNode(p), first_given) AS a, coalesce(endNode(p), second_given) AS b,
     coalesce(p.evidence, []) AS texts
ORDER BY p IS NULL, texts = [], run.stale, a <> first_given, run.created DESC LIMIT 1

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
  WHERE size(steps) < 3 OR plans[plan].text IS NOT NULL OR NOT EXISTS {
    MATCH (a)-[e]-(m)-[g]-(b) USING JOIN ON m
    WHERE type(e) IN first AND type(g) IN last AND NOT m IN [a, b] AND any(kind IN labels(m) WHERE kind IN graph.kinds)
  }
  // A search from both ends, whose middle step is taken from the side with fewer edges.
  WITH *, CASE size(steps) WHEN 3 THEN
    reduce(sum = 0, n IN [(a)-[e]-(n) WHERE type(e) IN first | n] | sum + COUNT { (n)--() })
    < reduce(sum = 0, n IN [(b)-[e]-(n) WHERE type(e) IN last | n] | sum + COUNT { (n)--() }) END AS onward
  CALL (graph, a, b, steps, first, second, last, onward) {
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
    WITH path, nodes(path) AS nodes, relationships(path) AS edges
    WHERE all(i IN range(0, size(steps) - 1) WHERE NOT nodes[i + 1] IN nodes[..i + 1] AND (
      steps[i].kind IS NULL
      OR steps[i].kind IN labels(nodes[i + 1]) AND (
        (startNode(edges[i]) = nodes[i]) = steps[i].forward
        OR steps[i].kind IN labels(nodes[i]) AND steps[i].kind + ':' + type(edges[i]) + ':' + steps[i].kind IN graph.symmetric)))
      AND all(n IN nodes[1..-1] WHERE coalesce(graph.label IN labels(n), true) AND any(kind IN labels(n) WHERE kind IN graph.kinds))
    // Each inner node damps a path by its degrees. -0.4 is the exponent of Hetionet's degree-weighted path count.
    CALL (nodes, edges) {
      UNWIND range(1, size(edges) - 1) AS i
      UNWIND edges[i - 1..i + 1] AS adjacent
      WITH nodes[i] AS inner, type(adjacent) AS type
      RETURN collect(${degree}) AS degrees
    }
    WITH path, nodes, reduce(product = 1.0, degree IN degrees | product * degree) ^ -0.4 AS weight
    // Only the strongest are held, which bounds the memory. An edge that is listed twice makes one path, so there are
    // rows to spare: 8 a path if all three edges are, and 10,000 more.
    ORDER BY weight DESC, nodes LIMIT 8 * toInteger($limit) + 10000
    WITH nodes, [e IN relationships(path) | type(e)] AS types, weight, min(path) AS path, count(*) AS copies
    ORDER BY weight DESC, path
    RETURN collect([path, weight])[..toInteger($limit)] AS found, sum(copies) AS rows, count(*) AS paths
  }

  // The kinds take turns, so that one cannot fill the limit.
  WITH collect({plan: plan, found: found}) AS kinds,
       sum(paths) > toInteger($limit) OR max(rows) = 8 * toInteger($limit) + 10000 AS has_more
  UNWIND kinds AS kind
  UNWIND range(0, size(kind.found) - 1) AS turn
  WITH DISTINCT has_more, turn, kind.plan AS plan, kind.found[turn] AS entry
  RETURN plan, turn, entry[0] AS path, entry[1] AS weight, has_more ORDER BY turn, plan LIMIT toInteger($limit)
}
WITH *, nodes(path) AS nodes
RETURN path, weight, plans[plan].text AS evidence,
       [n IN nodes | toString(coalesce(n[graph.name_property], n[graph.identifier_property]))] AS names,
       [n IN nodes | n[graph.identifier_property]] AS identifiers,
       [n IN nodes | [kind IN labels(n) WHERE kind IN graph.kinds][0]] AS kinds,
       substring(type(p), size('PREDICTED_')) AS relation, p.score AS score, p.prior AS prior,
       run.method AS method, run.stale AS stale, graph.name AS graph, p AS prediction,
       CASE WHEN has_more THEN 'There are more paths than these. Raise the limit to see them.' END AS note
ORDER BY plan, turn
