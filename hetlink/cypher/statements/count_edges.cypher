MATCH (a:`<graph>`:`<source>`)-[:`<type>`]->(b:`<graph>`:`<target>`)
WHERE a <> b
WITH a.hetlink_key AS s, b.hetlink_key AS t
RETURN count(DISTINCT CASE WHEN $symmetric AND s > t THEN t * 2147483648 + s ELSE s * 2147483648 + t END) AS edges
