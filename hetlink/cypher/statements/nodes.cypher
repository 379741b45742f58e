// Graphs share kinds. A loaded graph's nodes have its label, and an attached graph's have none of the other labels.
// As in a file, a name can stand for a loaded node's identifier. `false` stands for none, since collect() skips null.
MATCH (n:`<graph>`&`<kind>`)
WHERE NOT n:`<other_labels>`
WITH id(n) AS id, n.`<identifier>` AS identifier, n.`<name>` AS name, n.synonyms AS synonyms
RETURN collect(id) AS ids,
       collect(coalesce(identifier, CASE WHEN NOT $attached THEN name END, false)) AS identifiers,
       collect(coalesce(name, identifier, false)) AS names,
       collect(CASE WHEN synonyms IS NOT NULL THEN [id, synonyms] END) AS synonyms
