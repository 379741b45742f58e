// The edges of each value of a property, such as each fold or each date. The lowest value is first, and null last.
MATCH (a:`<graph_source>`:`<source>`)-[edge:`<type>`]->(b:`<graph_target>`:`<target>`)
WITH edge.`<property>` AS value, collect(id(a) * 2147483648 + id(b)) AS pairs
ORDER BY value
RETURN collect([value, pairs]) AS groups
