"""The default method: small networks over path counts, neighbour votes and closed forms, cross-fitted."""

from hetlink.embed.ensemble.fitting import fit

__all__ = ["fit"]
