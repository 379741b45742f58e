"""Text, structures, sequences, vectors and categories of nodes, as matrices with a row for each node."""

from hetlink.embed.attributes.node_attributes import NodeAttributes

__all__ = ["NodeAttributes"]
