"""A PyKEEN model's scores as one matrix product. Its own `predict_t` takes seconds for each check of a curve."""

import torch
from pykeen.models import ERModel
from pykeen.nn import modules
from pykeen.utils import clamp_norm
from torch import Tensor

from hetlink.embed.similarity import all_pairs


@torch.no_grad()
def score(model: ERModel, heads: Tensor, relation: int, tails: Tensor) -> Tensor:
    """[heads, tails], equal to `model.predict_t`."""
    row = 2 * relation if model.use_inverse_triples else relation
    h, r, t = model.eval()._get_representations(heads, torch.tensor([row]), tails, mode=None)
    match model.interaction:
        case modules.TransEInteraction():
            return all_pairs("l2", h + r, t)
        case modules.RotatEInteraction():
            return all_pairs("l2", real(h * r), real(t))
        case modules.TransHInteraction():
            normal, translation = r
            return all_pairs("l2", h - h @ normal.T * normal + translation, t - t @ normal.T * normal)
        case modules.TransRInteraction(max_projection_norm=longest):
            translation, (matrix,) = r
            h, t = (clamp_norm(end @ matrix, longest, p=2, dim=-1) for end in (h, t))
            return all_pairs("l2", h + translation, t)
    # The other scores are linear in the tail, so the scores of a basis give all.
    parts = _parts(t)
    columns = [real(part.reshape(len(tails), -1)) for part in parts]
    widths = [part.shape[1] for part in columns]
    blocks = torch.eye(sum(widths)).split(widths, dim=1)
    basis = [_shaped_like(part, block.contiguous())[None] for part, block in zip(parts, blocks, strict=True)]
    queries = model.interaction(_joined([part[:, None] for part in _parts(h)]), r, _joined(basis))
    return queries @ torch.cat(columns, dim=1).T


def real(vectors: Tensor) -> Tensor:
    return torch.view_as_real(vectors).flatten(1) if vectors.is_complex() else vectors


def _shaped_like(vectors: Tensor, rows: Tensor) -> Tensor:
    rows = torch.view_as_complex(rows.unflatten(1, (-1, 2))) if vectors.is_complex() else rows
    return rows.view(-1, *vectors.shape[1:])


def _parts(representation: Tensor | list[Tensor]) -> list[Tensor]:
    """PyKEEN gives a node one tensor or several."""
    return [representation] if isinstance(representation, Tensor) else list(representation)


def _joined(parts: list[Tensor]) -> Tensor | list[Tensor]:
    return parts[0] if len(parts) == 1 else parts
