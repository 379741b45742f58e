"""The steps in order: load, split, train, evaluate, write back. The Python API and the CLI both call them."""
