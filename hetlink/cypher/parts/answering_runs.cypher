// One run answers for each relation: that of `method`, else the default method's, else the latest.
CALL (graph) {
  ${finished_runs}
  WITH * WHERE coalesce(run.method = toLower($method), true)
  WITH * ORDER BY run.stale, coalesce(run.is_default, run.path_kinds <> []) DESC, run.created DESC
  WITH relation, source_kind, target_kind, full_name, symmetric, collect(run)[0] AS run, collect([top_k])[0][0] AS top_k
  RETURN run, top_k, relation, source_kind, target_kind, full_name, symmetric
}
