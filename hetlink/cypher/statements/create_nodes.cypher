UNWIND range(0, size($properties) - 1) AS i
CREATE (n:`<graph>`:`<kind>`) SET n = $properties[i]
WITH n ORDER BY i
RETURN collect(id(n)) AS nodes
