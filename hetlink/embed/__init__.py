"""Methods: PyG data in, scorers out. Knows no database and no file format."""
