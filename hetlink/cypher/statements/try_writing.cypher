// Never committed. A type's name outlives the rollback, but no listing shows a type that has no edges.
CREATE (:Hetlink {id: randomUUID()})
WITH $types AS types
UNWIND types AS type
CALL db.createRelationshipType(type)
RETURN count(*) AS types
