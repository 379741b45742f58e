// Candidates far above their prior: specific findings rather than popular nodes.
// `lift` is score / prior. A ratio of two tiny numbers means little, so a score must reach `min_score`.
// Where the run did not store every pair that reaches it, `min_score` is raised until it did, with a `note`.
// :param {node: null, min_score: 0.05, relation: null, method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${answering_runs}
WITH * WHERE coalesce($relation IN [relation, full_name], true)
WITH graph, collect('PREDICTED_' + relation) AS types, collect(run.id) AS run_ids, collect({run: run, top_k: top_k,
     relation: relation, source_kind: source_kind, target_kind: target_kind, symmetric: symmetric}) AS answers
${predictions_in_scope}
WITH graph, answers, node, p WHERE p.score >= $min_score AND p.run IN run_ids
UNWIND [answer IN answers WHERE p.run = answer.run.id AND type(p) = 'PREDICTED_' + answer.relation
        AND answer.source_kind IN labels(startNode(p)) AND answer.target_kind IN labels(endNode(p))] AS answer

// A pair that is not stored scores no more than the last one stored for its source, and for its target.
WITH graph, answer, node, collect(CASE WHEN p.score > p.prior > 0 THEN p END) AS stored,
     coalesce(max(CASE WHEN p.rank = answer.top_k AND coalesce(startNode(p) = node, true) THEN p.score END), 0.0) AS source_cut,
     coalesce(max(CASE WHEN p.reverse_rank = answer.top_k AND coalesce(endNode(p) = node, true) THEN p.score END), 0.0) AS target_cut
WITH *, node IS NULL AND NOT answer.symmetric AS both_bound
WITH graph, answer, stored, CASE WHEN (source_cut < target_cut) = both_bound THEN source_cut ELSE target_cut END AS cut
WITH graph, answer, stored, CASE WHEN answer.run.least_score > cut THEN answer.run.least_score ELSE cut END AS cut

// The note tells of every relation that was cut, whether or not it has a row itself.
WITH collect({graph: graph, answer: answer, stored: stored, cut: cut}) AS lists
WITH lists, COLLECT {
  UNWIND [list IN lists WHERE list.cut > $min_score] AS list
  WITH list, list.answer.run AS run, list.answer.top_k AS top_k
  RETURN 'Only scores from ' + toString(round(list.cut, 4)) + ' are listed for ' + list.answer.relation + '. '
    + ${how_to_store_more}
} AS notes
UNWIND lists AS list
UNWIND [p IN list.stored WHERE p.score >= list.cut] AS p
// Grouping leaves the long lists behind, which the sort would otherwise count against the server's memory for each row.
WITH notes, list.graph AS graph, list.answer AS answer, p, min(list.cut) AS cut
WITH *, p.score / p.prior AS lift ORDER BY lift DESC
WITH *, answer.relation AS relation, answer.symmetric AS symmetric, startNode(p) AS source, endNode(p) AS target
WHERE NOT ${is_known}
WITH * LIMIT toInteger($limit)
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       p.score AS score, p.prior AS prior, lift, CASE WHEN cut > $min_score THEN cut ELSE $min_score END AS min_score,
       answer.run.method AS method, answer.run.stale AS stale, graph.name AS graph,
       reduce(text = notes[0], more IN tail(notes) | text + ' ' + more) AS note
ORDER BY lift DESC
