MATCH (run:Hetlink:Run {id: $id})
SET run.status = 'finished'
WITH run
MATCH (old:Hetlink:Run) WHERE old.id IN $replaced
SET old.status = 'replacing'
