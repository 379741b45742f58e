CREATE (:Hetlink:Manifest {id: $id, graph: $graph, version: $version, part: $part, data: $data})
