// The edges that a split held out: the split of `run`, else the newest that matches.
// `fold` is test or validation.
// :param {fold: "test", run: null, relation: null, seed: null, graph: null}
MATCH (split:Hetlink:Split)
WHERE coalesce(toLower(split.graph) = toLower($graph), true)
  AND coalesce($relation IN [split.relation, split.source_kind + ':' + split.relation + ':' + split.target_kind], true)
  AND ($seed IS NULL OR split.seed = toInteger($seed))
  AND ($run IS NULL OR EXISTS { (run:Hetlink:Run {id: $run}) WHERE split.id IN run.splits })
// A split has one node for each relation and pair of kinds.
WITH coalesce($run, split.draw, [split.graph, split.seed, split.fingerprint, split.validation_share, split.test_share, split.relation]) AS draw,
     collect(split) AS splits, max(split.created) AS created
ORDER BY created DESC LIMIT 1
UNWIND splits AS split
WITH split, EXISTS { (run:Hetlink:Run {stale: true}) WHERE split.id IN run.splits } AS stale,
     split[$fold + '_sources'] AS sources, split[$fold + '_source_names'] AS source_names,
     split[$fold + '_targets'] AS targets, split[$fold + '_target_names'] AS target_names
UNWIND range(0, size(sources) - 1) AS i
RETURN sources[i] AS source, source_names[i] AS source_name, split.relation AS relation,
       targets[i] AS target, target_names[i] AS target_name,
       $fold AS fold, coalesce(split.kind, 'random') AS split, split.seed AS seed, stale, split.graph AS graph
