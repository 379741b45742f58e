// Graphs share kinds, so an attached graph leaves out the nodes of those that were loaded.
MATCH (n:`<graph>`:`<kind>`)
WHERE toLower($text) IN [toLower(toStringOrNull(n.`<name>`)), toLower(toStringOrNull(n.`<identifier>`))]
  AND NOT ($attached AND EXISTS { (loaded:Hetlink:Graph) WHERE loaded.label IN labels(n) })
RETURN [kind IN labels(n) WHERE kind IN $kinds][0] AS kind, toString(n.`<identifier>`) AS identifier,
       elementId(n) AS element_id
