MATCH (${variable}) WHERE coalesce(graph.label IN labels(${variable}), true)
WITH * WHERE toLower(toString(${parameter})) IN
  [property IN [graph.name_property, graph.identifier_property] | toLower(toStringOrNull(${variable}[property]))]
  AND any(kind IN labels(${variable}) WHERE kind IN graph.kinds)
WITH * WHERE NOT EXISTS { (loaded:Hetlink:Graph) WHERE loaded <> graph AND loaded.label IN labels(${variable}) AND graph.label IS NULL }
