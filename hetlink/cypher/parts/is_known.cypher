EXISTS { (source)-[known${known_types}]-(target) WHERE type(known) = relation AND (symmetric OR startNode(known) = source) }
