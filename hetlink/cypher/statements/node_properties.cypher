UNWIND $ids AS id
MATCH (n) WHERE id(n) = id
RETURN collect([id, properties(n)]) AS found
