"""The default method: small networks over path counts, neighbours' votes and closed forms, cross-fitted."""

from hetlink.embed.ensemble.stacking import Ensemble

__all__ = ["Ensemble"]
