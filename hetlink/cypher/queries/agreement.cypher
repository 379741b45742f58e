// Pairs that several methods predict, by the number of methods and then by their mean score.
// Each method's latest run counts, where it has the pair among the `top` of either end. The baseline has no vote.
// :param {node: null, top: 5, relation: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${finished_runs}
WITH * WHERE coalesce($relation IN [relation, full_name], true) AND NOT coalesce(run.is_baseline, run.metrics = run.baseline)
WITH * ORDER BY run.created DESC
WITH graph, relation, source_kind, target_kind, symmetric, run.method AS method, collect({run: run, top_k: top_k})[0] AS voter
WITH graph, relation, source_kind, target_kind, symmetric, collect(voter) AS voters WHERE size(voters) > 1
WITH graph, collect('PREDICTED_' + relation) AS types, collect(CASE WHEN symmetric THEN 'PREDICTED_' + relation END) AS mutual,
     collect({type: 'PREDICTED_' + relation, source_kind: source_kind, target_kind: target_kind, symmetric: symmetric,
              run_ids: [voter IN voters | voter.run.id]}) AS ballots,
     reduce(every = [], some IN collect(voters) | every + some) AS voters
// No run can vote below what it stored, so the one that stored least bounds `top` for all.
CALL (voters) {
  UNWIND voters AS voter
  WITH voter.run AS run, voter.top_k AS top_k, coalesce(voter.run.least_k, voter.top_k) AS depth ORDER BY depth LIMIT 1
  RETURN CASE WHEN depth < $top THEN depth ELSE $top END AS top,
         CASE WHEN depth < $top THEN 'top is lowered. ' + ${how_to_store_more} END AS note
}
CALL (graph, types, mutual, top) {
  ${predictions_in_scope}
  WITH p, a, b WHERE p.rank <= top OR p.reverse_rank <= top
  // Two methods may store a symmetric pair in opposite directions.
  WITH type(p) AS type, collect(p) AS votes, CASE WHEN NOT type(p) IN mutual THEN [a, b] WHEN elementId(a) > elementId(b)
    AND any(kind IN labels(a) WHERE kind IN labels(b) AND kind + ':' + substring(type(p), size('PREDICTED_')) + ':' + kind IN graph.symmetric)
    THEN [b, a] ELSE [a, b] END AS pair
  WHERE size(votes) > 1
  RETURN type, votes, pair[0] AS source, pair[1] AS target
}
UNWIND [ballot IN ballots WHERE type = ballot.type
        AND ballot.source_kind IN labels(source) AND ballot.target_kind IN labels(target)] AS ballot
WITH graph, note, ballot, source, target, [p IN votes WHERE p.run IN ballot.run_ids] AS votes WHERE size(votes) > 1
WITH *, reduce(sum = 0.0, p IN votes | sum + p.score) / size(votes) AS score ORDER BY size(votes) DESC, score DESC
WITH *, substring(ballot.type, size('PREDICTED_')) AS relation, ballot.symmetric AS symmetric
WHERE NOT ${is_known}
WITH * LIMIT toInteger($limit)
WITH *, COLLECT { MATCH (run:Hetlink:Run) WHERE run.id IN [p IN votes | p.run] RETURN run ORDER BY run.method } AS runs
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       [run IN runs | run.method] AS methods, score AS mean_score, any(run IN runs WHERE run.stale) AS stale,
       graph.name AS graph, note
ORDER BY size(methods) DESC, mean_score DESC
