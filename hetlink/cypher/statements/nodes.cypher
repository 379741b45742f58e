// Graphs share kinds. A loaded graph's nodes have its label, and an attached graph's have none of $other_labels.
MATCH (n:`<graph>`:`<kind>`)
WHERE none(label IN labels(n) WHERE label IN $other_labels)
RETURN collect([id(n), n.`<identifier>`, n.`<name>`, n.synonyms]) AS nodes
