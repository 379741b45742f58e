// The top candidates for a disease, compound, gene or other node.
// A list stops, with a `note`, where the run stopped storing the node's candidates.
// :param {node: "epilepsy syndrome", relation: null, method: null, graph: null, limit: 10}
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${find_node}
${answering_runs}
WITH * WHERE coalesce($relation IN [relation, full_name], true)
${best_of_node}
WITH *, startNode(p) AS source, endNode(p) AS target
RETURN source[graph.identifier_property] AS source, source[graph.name_property] AS source_name, relation,
       target[graph.identifier_property] AS target, target[graph.name_property] AS target_name,
       p.score AS score, p.prior AS prior, rank, run.method AS method, run.stale AS stale, graph.name AS graph,
       p.evidence[0] AS evidence, note
ORDER BY graph, relation, full_name, as_source DESC, node, rank
