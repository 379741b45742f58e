// A node's best candidates as paths, which Browser draws. Its slots are those of the saved queries.
MATCH (graph:Hetlink:Graph) WHERE $graph IS NULL OR toLower(graph.name) = toLower($graph)
${find_node}
${answering_runs}
WITH * WHERE coalesce($relation IN [relation, full_name], true)
${best_of_node}
MATCH path = ()-[p]->()
RETURN path, rank, p.score AS score, note ORDER BY score DESC
