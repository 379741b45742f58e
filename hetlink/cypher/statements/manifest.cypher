MATCH (manifest:Hetlink:Manifest {version: $version})
RETURN manifest.data AS data ORDER BY manifest.part
