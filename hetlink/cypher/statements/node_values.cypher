MATCH (n:`<graph>`:`<kind>`) WHERE n.`<property>` IS NOT NULL
RETURN collect(id(n)) AS nodes, collect(n.`<property>`) AS values
