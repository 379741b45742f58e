MATCH ()-[p:`<type>`]->() WHERE p.run IN $runs
RETURN p.run AS run, count(*) AS predictions
