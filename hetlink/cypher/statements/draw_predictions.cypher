// The best candidates for the target of a run's best prediction. Its slots are those of the saved queries.
MATCH ()-[best${predicted_types} {run: $run}]->(node)
WITH node ORDER BY best.score DESC LIMIT 1
MATCH (drawn:Hetlink:Run {id: $run}), (graph:Hetlink:Graph {name: drawn.graph})
${finished_runs}
WITH * WHERE run = drawn
${best_of_node}
MATCH path = ()-[p]->()
RETURN path ORDER BY p.score DESC LIMIT $limit
