// A node stays if a user gave it another label or an edge, or a note on one of its predictions.
UNWIND $ids AS id
MATCH (n) WHERE id(n) = id AND size(labels(n)) = 2 AND NOT EXISTS {
  (n)-[edge]-() WHERE type(edge) <> 'HETLINK_EMBEDS' AND (
    NOT type(edge) STARTS WITH 'PREDICTED_'
    OR any(key IN keys(edge) WHERE NOT (key IN $own_keys OR key STARTS WITH $own_prefix)))
}
FOREACH (embedding IN [(embedding:Hetlink:Embedding)-->(n) | embedding] | DETACH DELETE embedding)
DETACH DELETE n
RETURN count(*) AS deleted
