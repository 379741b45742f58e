UNWIND range(0, size($edges) - 1) AS i
MATCH ()-[p]->() WHERE id(p) = $edges[i] AND p.run IN $runs
SET p += `<properties>`
