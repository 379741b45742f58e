// The nodes of the same kind whose vectors are nearest, from the latest `run --write-embeddings`.
// The index holds every kind, so it is asked for many more than `limit`. If that leaves too few, all vectors are read.
// :param {node: "Topiramate", method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
MATCH (run:Hetlink:Run {graph: graph.name, status: 'finished'})
WHERE run.vector_index IS NOT NULL AND coalesce(run.method = toLower($method), true)
WITH graph, run ORDER BY run.stale, run.created DESC
WITH graph, collect(run)[0] AS run
${find_node}
CALL (graph, run, node) {
  MATCH (node)<-[:HETLINK_EMBEDS]-(own:Embedding {run: run.id})
  WITH own.vector AS vector, [kind IN labels(node) WHERE kind IN graph.kinds][0] AS kind
  CALL (run, node, vector, kind) {
    CALL db.index.vector.queryNodes(run.vector_index, 20 * toInteger($limit) + 100, vector) YIELD node AS embedding
    MATCH (embedding)-[:HETLINK_EMBEDS]->(other) WHERE other <> node AND kind IN labels(other)
    RETURN collect(embedding) AS nearest
  }
  CALL (run, nearest) {
    WITH * WHERE size(nearest) >= toInteger($limit)
    UNWIND nearest AS embedding
    RETURN embedding
    UNION ALL
    WITH * WHERE size(nearest) < toInteger($limit)
    MATCH (embedding:Embedding {run: run.id})
    RETURN embedding
  }
  MATCH (embedding)-[:HETLINK_EMBEDS]->(other) WHERE other <> node AND kind IN labels(other)
  RETURN other, kind, 2 * vector.similarity.cosine(vector, embedding.vector) - 1 AS cosine
  ORDER BY cosine DESC LIMIT toInteger($limit)
}
RETURN node[graph.name_property] AS node_name, kind,
       other[graph.identifier_property] AS similar, other[graph.name_property] AS similar_name, cosine,
       run.method AS method, run.stale AS stale, graph.name AS graph
