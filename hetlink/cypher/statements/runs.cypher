MATCH (run:Hetlink:Run)
WHERE $graph IS NULL OR toLower(run.graph) = toLower($graph)
WITH run ORDER BY run.created
RETURN run {.*, created: toString(run.created)} AS run
