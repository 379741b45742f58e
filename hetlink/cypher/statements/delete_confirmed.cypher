MATCH (a:`<graph>`)-[prediction:`<predicted>`]->(b)
WHERE prediction.run IS NOT NULL AND (EXISTS { (a)-[:`<type>`]->(b) } OR $symmetric AND EXISTS { (b)-[:`<type>`]->(a) })
DELETE prediction
RETURN count(*) AS deleted
