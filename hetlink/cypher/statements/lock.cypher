// Never committed. The uniqueness constraint makes a second client wait until the first rolls back.
MERGE (:Hetlink {id: $id})
