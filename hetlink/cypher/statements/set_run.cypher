MATCH (run:Hetlink:Run {id: $id})
SET run += $properties
