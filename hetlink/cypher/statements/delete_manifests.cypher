MATCH (manifest:Hetlink:Manifest {graph: $graph}) WHERE NOT manifest.version IN $kept
CALL (manifest) { DELETE manifest } IN TRANSACTIONS OF 20 ROWS
