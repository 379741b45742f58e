// One list of packed pairs is many times faster to send than a row for each edge.
MATCH (a:`<graph>`:`<source>`)-[:`<type>`]->(b:`<graph>`:`<target>`)
RETURN collect(a.hetlink_key * 2147483648 + b.hetlink_key) AS pairs
