// The run that the saved queries use for each relation of a graph. Its slots are theirs.
MATCH (graph:Hetlink:Graph {name: $graph})
${answering_runs}
RETURN run.id AS run, full_name
