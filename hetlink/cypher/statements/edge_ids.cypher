MATCH (a:`<graph_source>`:`<source>`)-[edge:`<type>`]->(b:`<graph_target>`:`<target>`)
RETURN collect(id(a) * 2147483648 + id(b)) AS pairs, collect(id(edge)) AS edges
