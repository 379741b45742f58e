// The best candidates for one node. Browser adds every edge between the nodes that it shows, so more would be a tangle.
MATCH ()-[best:`<type>` {run: $run}]->(node)
WITH node ORDER BY best.score DESC LIMIT 1
MATCH path = (node)-[p:`<type>` {run: $run}]-()
RETURN path ORDER BY p.score DESC LIMIT 12
