// One list of packed pairs is many times faster to send than a row for each edge.
MATCH (a:`<graph_source>`:`<source>`)-[:`<type>`]->(b:`<graph_target>`:`<target>`)
RETURN collect(id(a) * 2147483648 + id(b)) AS pairs
