// The predictions of these `types`: those of `node`, or else all.
CALL (graph, types) {
  WITH * WHERE $node IS NULL
  MATCH (a)-[p${predicted_types}]->(b) WHERE type(p) IN types
  RETURN p, a, b, null AS node
  UNION ALL
  WITH * WHERE $node IS NOT NULL
  ${find_node}
  MATCH (node)-[p${predicted_types}]-() WHERE type(p) IN types
  RETURN p, startNode(p) AS a, endNode(p) AS b, node
}
