"""One short reader for each format. Each gives rows of nodes and edges, which `build` checks and joins."""
