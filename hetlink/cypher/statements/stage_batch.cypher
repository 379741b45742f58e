CREATE (:Hetlink:PendingBatch {id: $id, run: $run, number: $number, content: $content})
