MATCH (graph:Hetlink:Graph)
RETURN properties(graph) AS graph
ORDER BY graph.name
