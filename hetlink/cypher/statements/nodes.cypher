// Graphs share labels. A loaded graph has only nodes that hetlink created, and an attached graph none of them.
MATCH (n:`<graph>`:`<kind>`)
WHERE (n.hetlink_key IS NULL) = $attached AND NOT n:Hetlink
RETURN collect([elementId(n), n.hetlink_key, n.`<identifier>`, n.`<name>`]) AS nodes
