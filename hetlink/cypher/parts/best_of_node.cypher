// The node's best predictions, in a list for each end that it can be. Past its own `top_k`, what is stored has gaps.
UNWIND CASE WHEN symmetric THEN [null] ELSE [true, false] END AS as_source
CALL (node, as_source, run, top_k, relation, source_kind, target_kind, symmetric) {
  WITH * WHERE CASE as_source WHEN false THEN target_kind ELSE source_kind END IN labels(node)
  MATCH (node)-[p${predicted_types}]-()
  WHERE type(p) = 'PREDICTED_' + relation AND p.run = run.id AND coalesce((startNode(p) = node) = as_source, true)
  WITH p, CASE startNode(p) WHEN node THEN p.rank ELSE p.reverse_rank END AS rank
  WHERE rank <= coalesce(top_k, rank) AND source_kind IN labels(startNode(p)) AND target_kind IN labels(endNode(p))
  WITH p, rank ORDER BY rank
  WITH collect({p: p, rank: rank}) AS stored, max(rank) AS last_rank
  CALL (stored, relation, symmetric) {
    UNWIND stored AS entry
    WITH entry, startNode(entry.p) AS source, endNode(entry.p) AS target
    WHERE NOT ${is_known}
    WITH entry LIMIT toInteger($limit)
    RETURN collect(entry) AS shown
  }
  WITH shown, size(shown) < toInteger($limit) AND (last_rank = top_k OR top_k < toInteger($limit) OR last_rank >= run.least_k) AS is_cut
  UNWIND shown AS entry
  RETURN entry.p AS p, entry.rank AS rank,
         CASE WHEN is_cut AND entry = shown[-1] THEN 'The list stops here. ' + ${how_to_store_more} END AS note
}
