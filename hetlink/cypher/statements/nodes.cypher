MATCH (n:`<graph>`:`<kind>`)
WHERE $attached OR n.hetlink_key IS NOT NULL
RETURN collect([elementId(n), n.hetlink_key, n.`<identifier>`, n.`<name>`]) AS nodes
