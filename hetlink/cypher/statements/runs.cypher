MATCH (run:Hetlink:Run)
WHERE $graph IS NULL OR toLower(run.graph) = toLower($graph)
WITH run ORDER BY run.created
RETURN run {.*, created: toString(run.created)} AS run, COLLECT {
  UNWIND run.splits AS id
  MATCH (split:Hetlink {id: id})
  RETURN split.source_kind + ':' + split.relation + ':' + split.target_kind
} AS split_relations
