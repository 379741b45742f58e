MERGE (graph:Hetlink {id: $id})
SET graph = $properties, graph.id = $id, graph:Graph
