"""Text as the vectors of a sentence encoder."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from hetlink.errors import InputError
from hetlink.progress import notice

DIGEST_BYTES = 16


class SentenceEncoder:
    """It remembers every vector, so a saved model needs the encoder only for a text that it has not seen.

    Args:
        model: A sentence-transformers model, by its name on the Hugging Face hub or by its folder.
    """

    def __init__(self, model: str) -> None:
        self.model = model
        self._vectors: dict[bytes, np.ndarray] = {}

    def rows(self, texts: Sequence[str]) -> np.ndarray:
        digests = [blake2b(text.encode(errors="replace"), digest_size=DIGEST_BYTES).digest() for text in texts]
        unseen = {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in self._vectors}
        if unseen:
            notice(f"Encoding {len(unseen):,} texts with {self.model}.")
            vectors = self._load().encode(list(unseen.values()), normalize_embeddings=True, show_progress_bar=False)
            self._vectors.update(zip(unseen, vectors.astype(np.float16), strict=True))
        return np.stack([self._vectors[digest] for digest in digests]).astype(np.float32)

    def _load(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise InputError("text_encoder needs sentence-transformers: pip install 'hetlink[text]'.") from error
        try:
            return SentenceTransformer(self.model, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the text_encoder {self.model!r} from a folder or the hub: {error}"
            ) from error

    def state(self) -> dict[str, np.ndarray]:
        if not self._vectors:
            return {}
        digests = np.frombuffer(b"".join(self._vectors), dtype=np.uint8).reshape(-1, DIGEST_BYTES)
        return {"digests": digests.copy(), "vectors": np.stack(list(self._vectors.values()))}

    def load_state(self, state: Mapping[str, Any]) -> None:
        if state:
            digests, vectors = np.asarray(state["digests"]), np.asarray(state["vectors"])
            self._vectors = dict(zip(map(bytes, digests), vectors, strict=True))
