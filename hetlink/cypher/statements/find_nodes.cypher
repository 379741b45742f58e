// Graphs share kinds, so an attached graph leaves out the nodes of those that were loaded.
MATCH (n:`<graph>`:`<kind>`)
WITH n, coalesce(toLower($text) IN [toLower(toStringOrNull(n.`<name>`)), toLower(toStringOrNull(n.`<identifier>`))], false) AS by_name
WHERE (by_name OR any(synonym IN CASE WHEN n.synonyms IS :: STRING THEN split(n.synonyms, '|') ELSE [] + n.synonyms END
                      WHERE toLower(trim(toStringOrNull(synonym))) = toLower($text)))
  AND NOT ($attached AND EXISTS { (loaded:Hetlink:Graph) WHERE loaded.label IN labels(n) })
RETURN [kind IN labels(n) WHERE kind IN $kinds][0] AS kind, toString(coalesce(n.`<identifier>`, n.`<name>`)) AS identifier,
       toStringOrNull(coalesce(n.`<name>`, n.`<identifier>`)) AS name, elementId(n) AS element_id, NOT by_name AS by_synonym
