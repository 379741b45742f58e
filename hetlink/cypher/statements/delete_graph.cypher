MATCH (graph:Hetlink:Graph {id: $id})
OPTIONAL MATCH (split:Hetlink:Split {graph: graph.name})
DETACH DELETE graph, split
