// A split goes with its last run, unless `hetlink split` stored it.
MATCH (run:Hetlink:Run {id: $id})
WITH run, run.splits AS ids
DETACH DELETE run
WITH ids
MATCH (split:Hetlink:Split)
WHERE split.id IN ids AND split.pinned IS NULL AND NOT EXISTS { (other:Hetlink:Run) WHERE split.id IN other.splits }
DETACH DELETE split
