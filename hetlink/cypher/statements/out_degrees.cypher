MATCH (n:`<graph>`)
RETURN collect(id(n)) AS ids, collect(COUNT { (n)-->() }) AS degrees
