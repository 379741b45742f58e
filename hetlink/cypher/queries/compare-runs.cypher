// The runs of each relation beside the degree baseline, best first.
// Figures compare only between runs with the same seed, setting and candidates.
// :param {relation: null, graph: null}
MATCH (run:Hetlink:Run)
WHERE run.status IN ['finished', 'replaced'] AND coalesce(toLower(run.graph) = toLower($graph), true)
  AND coalesce('PREDICTED_' + $relation IN run.predicted_types, true)
RETURN run.graph AS graph, run.relation AS relation, run.method AS method, run.mode AS mode, run.seed AS seed,
       run.setting AS setting, run.candidates AS candidates, run.mrr AS mrr, run.baseline_mrr AS baseline_mrr,
       run.hits_at_10 AS hits_at_10, run.baseline_hits_at_10 AS baseline_hits_at_10,
       run.auroc AS auroc, run.baseline_auroc AS baseline_auroc, run.status AS status, run.stale AS stale, run.id AS run
ORDER BY graph, relation, setting, candidates, mrr IS NULL, mrr DESC, run DESC
