// The held-out edges of one relation, as parallel lists of identifiers and names.
MERGE (split:Hetlink {id: $split.id})
ON CREATE SET split = $split, split:Split, split.created = datetime()
SET split.pinned = CASE WHEN $pinned THEN true ELSE split.pinned END
