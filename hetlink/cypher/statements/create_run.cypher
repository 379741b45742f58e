CREATE (run:Hetlink:Run)
SET run = $run, run.created = datetime()
