"""Attributes as bags of tokens: fragments of text, substructures, k-mers and categories.

A token's column is its hash, so a node that is added later needs no vocabulary. Each `read_` function gives None
for a value that it cannot read. Libraries are imported where they are used, since most models have no attribute.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from hetlink.embed.attributes.numeric import unit_rows
from hetlink.errors import InputError

COLUMNS = 1 << 20
WORD = r"[^\W_]+"
FRAGMENT_LENGTHS = (3, 4)  # in characters, so that `cardiac` is like `cardiomyopathy`
MORGAN_RADIUS = 2  # as in ECFP4
PROTEIN_K, NUCLEOTIDE_K = 4, 9  # both give about 200,000 k-mers, so unrelated sequences share few
NUCLEOTIDES = "ACGTUN"


def read_text(value: Any) -> str | None:
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return text if re.search(WORD, text) else None


def text_rows(texts: Sequence[str]) -> sparse.csr_array:
    """TF-IDF of the fragments of words. Each distinct word is cut up only once."""
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    counter = CountVectorizer(token_pattern=WORD, strip_accents="unicode", dtype=np.float32)
    words = counter.fit_transform(texts)
    cutter = HashingVectorizer(
        analyzer="char_wb", ngram_range=FRAGMENT_LENGTHS, n_features=COLUMNS, alternate_sign=False, norm=None
    )
    return _by_rarity(sparse.csr_array(words @ cutter.transform(counter.get_feature_names_out())).log1p())


def read_smiles(value: Any) -> Any:
    chem = _rdkit().Chem
    if not isinstance(value, str):
        return None
    with _rdkit().rdBase.BlockLogs():
        molecule = chem.MolFromSmiles(value.strip())
    return molecule if molecule and molecule.GetNumAtoms() else None


def structure_rows(molecules: Sequence[Any]) -> sparse.csr_array:
    """Three fingerprints that count equally: Morgan's by atoms and by pharmacophore features, and atom pairs."""
    library = _rdkit().Chem.rdFingerprintGenerator
    by_features = library.GetMorganFeatureAtomInvGen()
    atoms = _fingerprints(library.GetMorganGenerator(radius=MORGAN_RADIUS), molecules)
    features = _fingerprints(library.GetMorganGenerator(MORGAN_RADIUS, atomInvariantsGenerator=by_features), molecules)
    pairs = _by_rarity(_fingerprints(library.GetAtomPairGenerator(), molecules))
    return sparse.csr_array(unit_rows(atoms) + unit_rows(features) + unit_rows(pairs))


def _fingerprints(generator: Any, molecules: Sequence[Any]) -> sparse.csr_array:
    counts = [generator.GetSparseCountFingerprint(molecule).GetNonzeroElements() for molecule in molecules]
    return _counted([np.repeat(list(found), list(found.values())).astype(np.int64) for found in counts]).log1p()


def _rdkit() -> Any:
    try:
        import rdkit.Chem.rdFingerprintGenerator
    except ImportError as error:
        raise InputError(
            "Reading SMILES needs RDKit: pip install 'hetlink[chem]'. To read them as plain text, use NAME:text."
        ) from error
    return rdkit


def read_sequence(value: Any) -> str | None:
    """Letters in either case, with any line breaks, gaps and stop marks. A FASTA header is skipped."""
    letters = re.sub(r"^\s*>.*|[\s*-]", "", value).upper() if isinstance(value, str) else ""
    return letters if re.fullmatch("[A-Z]+", letters) else None


def sequence_rows(sequences: Sequence[str]) -> sparse.csr_array:
    are_nucleic = np.mean([not letters.strip(NUCLEOTIDES) for letters in sequences]) > 0.5
    k = NUCLEOTIDE_K if are_nucleic else PROTEIN_K
    place_values = 27 ** np.arange(k)
    numbers = (np.frombuffer(letters.ljust(k, "@").encode(), np.uint8) - ord("@") for letters in sequences)
    return _by_rarity(_counted([sliding_window_view(digits, k) @ place_values for digits in numbers]).sign())


def read_categories(value: Any) -> list[str] | None:
    """One category, or a list of them."""
    items = value if isinstance(value, list | tuple) else [value]
    whole = (int(item) if isinstance(item, float) and item.is_integer() else item for item in items)
    return [str(item).strip() for item in whole if item is not None] or None


def category_rows(categories: Sequence[list[str]]) -> sparse.csr_array:
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(COLUMNS, input_type="string", alternate_sign=False)
    return _by_rarity(sparse.csr_array(hasher.transform(categories)).sign())


def _counted(tokens: Sequence[np.ndarray]) -> sparse.csr_array:
    rows = np.arange(len(tokens)).repeat(list(map(len, tokens)))
    columns = np.concatenate(tokens) % (COLUMNS - 3)  # a prime, so that all of a token's digits count
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(tokens), COLUMNS))


def _by_rarity(rows: sparse.csr_array) -> sparse.csr_array:
    rows.data *= np.log1p(rows.shape[0] / np.bincount(rows.indices)[rows.indices])
    return rows
