UNWIND ${parameter}[graph.name] AS ${variable}_id
MATCH (${variable}) WHERE elementId(${variable}) = ${variable}_id
