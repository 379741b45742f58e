"""Starting weights, drawn without torch's global random state."""

import math

import numpy as np
import torch
from torch import Tensor


def random_vectors(count: int, width: int, norm: float, rng: np.random.Generator) -> Tensor:
    """[count, width], each about `norm` long."""
    return torch.from_numpy(rng.standard_normal((count, width), dtype=np.float32)) * (norm / math.sqrt(width))
