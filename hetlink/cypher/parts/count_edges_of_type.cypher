COUNT { (inner)-[edge]-() WHERE type(edge) = type }
