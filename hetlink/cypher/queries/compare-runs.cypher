// The runs beside the degree baseline, best first within each `comparison`.
// Runs share a comparison only if they share their data, test edges, setting, candidates and share of edges learned from.
// :param {relation: null, graph: null}
MATCH (run:Hetlink:Run)
WHERE run.status IN ['finished', 'replaced'] AND coalesce(toLower(run.graph) = toLower($graph), true)
  AND ($relation IS NULL OR 'PREDICTED_' + $relation IN run.predicted_types OR EXISTS {
    (s:Hetlink:Split) WHERE s.id IN run.splits AND $relation = s.source_kind + ':' + s.relation + ':' + s.target_kind })
WITH run ORDER BY run.mrr IS NULL, run.mrr DESC, run.id DESC
// Format 1 did not record the share, which follows from the method and its mode. A classifier has no MRR.
WITH [run.graph, run.relation, run.seed, run.setting, run.candidates, run.fingerprint, run.splits, run.mrr IS NULL,
      coalesce(-run.trained_share, [run.method, run.mode])] AS conditions, collect(run) AS runs
ORDER BY conditions
WITH collect(runs) AS comparisons
UNWIND range(1, size(comparisons)) AS comparison
UNWIND comparisons[comparison - 1] AS run
RETURN comparison, run.graph AS graph, run.relation AS relation, run.method AS method, run.mode AS mode,
       coalesce(run.split_kind, 'random') AS split, run.seed AS seed, run.trained_share AS trained_share,
       run.setting AS setting, run.candidates AS candidates, run.mrr AS mrr, run.baseline_mrr AS baseline_mrr,
       run.hits_at_10 AS hits_at_10, run.baseline_hits_at_10 AS baseline_hits_at_10,
       run.auroc AS auroc, run.baseline_auroc AS baseline_auroc, coalesce(run.training_seed, run.seed) AS training_seed,
       run.fingerprint AS fingerprint, run.status AS status, run.stale AS stale, run.id AS run
