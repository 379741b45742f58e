// One list of packed pairs is many times faster to send than a row for each edge. Reading each target's labels would
// double the time, and the caller drops ends that it does not know, so they are read only if the type has other targets.
MATCH (a:`<graph_source>`:`<source>`)-[:`<type>`]->(b)
WHERE NOT $other_targets OR b:`<target>`
RETURN collect(id(a) * 2147483648 + id(b)) AS pairs
