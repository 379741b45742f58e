MATCH (run:Hetlink:Run {graph: $graph})
SET run.stale = true
RETURN count(run) AS runs
