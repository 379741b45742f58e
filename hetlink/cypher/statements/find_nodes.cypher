MATCH (n:`<graph>`:`<kind>`)
WHERE toLower($text) IN [toLower(toStringOrNull(n.`<name>`)), toLower(toStringOrNull(n.`<identifier>`))]
  AND (n.hetlink_key IS NULL) = $attached
RETURN [kind IN labels(n) WHERE kind IN $kinds][0] AS kind, toString(n.`<identifier>`) AS identifier,
       elementId(n) AS element_id
