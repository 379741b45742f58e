// Each finished run, with each relation that it answers for. What format 1 lacks is read from its splits and its JSON.
CALL (graph) {
  MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
  WITH run, coalesce(run.top_k, toIntegerOrNull(split(split(run.settings, '"top_k": ')[-1], ',')[0])) AS top_k,
       CASE WHEN run.relations IS NULL THEN COLLECT {
         MATCH (s:Hetlink:Split) WHERE s.id IN run.splits RETURN s.source_kind + ':' + s.relation + ':' + s.target_kind
       } ELSE run.relations END AS full_names
  UNWIND [type IN run.predicted_types | substring(type, size('PREDICTED_'))] AS relation
  UNWIND graph.kinds AS source_kind
  UNWIND [kind IN graph.kinds WHERE source_kind + ':' + relation + ':' + kind IN full_names] AS target_kind
  WITH *, source_kind + ':' + relation + ':' + target_kind AS full_name
  RETURN run, top_k, relation, source_kind, target_kind, full_name, full_name IN graph.symmetric AS symmetric
}
