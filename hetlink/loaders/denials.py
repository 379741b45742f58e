"""Rows that deny an edge. They become known negatives, and never edges."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from hetlink.loaders.columns import Header
from hetlink.loaders.reading import Reading
from hetlink.loaders.rows import Rows
from hetlink.loaders.sheet import Sheet, folded
from hetlink.loaders.text_columns import in_use, matches, recode
from hetlink.progress import notice

YES = r"(?i:\+?1(?:\.0+)?|true|t|yes|y|positive|pos|present|active)"
NO = r"(?i:0(?:\.0+)?|-1(?:\.0+)?|false|f|no|n|negative|neg|absent|inactive)"
NOT = r"(?i:(?:.*\|)?not(?:[| _].*)?)"  # alone, or as in `NOT|enables` and `NOT enables`
_NO_VALUE = r"(?i:|-|n/?a|nan|null|none)"
_DENIES = rf"{YES}|{NOT}|(?i:negated|x)"  # in a column of negation, and then all else that one may hold
_NEGATION = f"{_DENIES}|{NO}|{_NO_VALUE}"
MAX_VALUES = 1000  # a column with so many different values is no label or qualifier
_DIGIT = r"[01](?:\.0+)?"

# Folded headers. A yes denies the edge in the first, and a no in the second.
_NEGATED = r"(?:is)?(?:negated|negation|negative|not|nonedge|absent)"
_LABEL = r"(?:true|edge|link|class|binary|gold)?label|(?:is)?(?:positive|edge|link|true)|exists|(?:ground)?truth"
_QUALIFIER = r".*qualifiers?|(?:predicate)?modifier"
# A 0 in one of these may deny the edge, or may say something else about it.
_DOUBTFUL = (
    r"y(?:true)?|class|outcome|result|response|value|score|status|flag|gold|target|activity|association|interaction"
    r"|(?:is|has)?(?:active|observed|valid|known|present|associated|interacts?|binds?|binder|hit|effective)"
)


def find_denial_columns(sheet: Sheet, header: Header) -> str | None:
    """Give the roles `label` and `negated` to the columns that say whether an edge holds. Returns one to ask about."""
    others = [p for p in range(len(header.cells)) if p not in header.roles.values() and header.names[p] != "fold"]
    doubtful = []
    for position in others:
        name, texts = header.names[position], in_use(sheet.text(position))
        texts = _plain(texts.head(MAX_VALUES + 1))
        texts_given = texts[texts != ""]
        if not 0 < len(texts_given) < MAX_VALUES:
            continue
        is_binary = matches(texts_given, f"{YES}|{NO}").all()
        has_not = matches(texts, NOT).any() and (re.fullmatch(_QUALIFIER, name) or matches(texts, "(?i:not|)").all())
        if header.lacks("negated") and (re.fullmatch(_NEGATED, name) and _mostly_binary(texts_given) or has_not):
            header.roles["negated"] = position
        elif re.fullmatch(_LABEL, name) and (is_binary or _has_yes_and_no(texts_given, strictly=False)):
            if header.lacks("label"):
                header.roles["label"] = position
        elif _has_yes_and_no(texts_given, strictly=True):
            only_digits = matches(texts, _DIGIT).all()
            if name == "weight" and only_digits and header.lacks("label"):  # an adjacency matrix, cell by cell
                header.roles["label"] = position
            elif re.fullmatch(_DOUBTFUL, name) or (only_digits and len(others) == 1):
                doubtful.append(position)
        elif _has_word_and_its_negation(texts_given):
            doubtful.append(position)
    return sheet.label(doubtful[0]) if doubtful and header.lacks("label") and "negated" not in header.given else None


def is_yes_or_no(column: pd.Series) -> bool:
    texts = in_use(column)
    return _has_yes_and_no(texts[texts != ""], strictly=True)


def denied_rows(frame: pd.DataFrame) -> np.ndarray:
    denied = frame.denied.to_numpy() if "denied" in frame else np.zeros(len(frame), bool)
    if "label" in frame:
        denied = denied | ~_says(frame.label, YES)
    if "negated" in frame:
        denied = denied | _says(frame.negated, _DENIES)
    return denied


def mark_denials(rows: Rows, reading: Reading) -> Rows:
    """The rows with the flag `denied`, in place of their `label` and `negated` and of a NOT before the relation."""
    roles = reading.roles.get(rows.file, {})
    if "label" in rows.frame:
        # Beside yeses alone, a gap is the no. Beside both, it is neither.
        known = f"{YES}|{NO}" + "|" * (not _says(rows.frame.label, NO).any())
        rows = _without_unclear(rows, "label", known, reading)
    if "negated" in rows.frame and not _is_in_words(roles["negated"], rows.frame.negated):
        rows = _without_unclear(rows, "negated", _NEGATION, reading)
    frame = rows.frame
    denied = denied_rows(frame)
    if "relation" in frame and (prefixed := matches(frame.relation, r"NOT[| _].+")).any():
        denied = denied | prefixed
        frame = frame.assign(relation=recode(frame.relation, lambda t: t.str.replace(r"^NOT[| _]", "", regex=True)))
    frame = frame.drop(columns=["label", "negated"], errors="ignore")
    if not denied.any():
        return rows.having(frame)
    by = " and ".join(repr(roles[role]) for role in ("label", "negated") if role in roles)
    notice(
        f"{Path(rows.file).name}: rows that deny an edge{f' by {by}' * bool(by)} are known negatives: {denied.sum():,}."
    )
    return rows.having(frame.assign(denied=denied))


def _without_unclear(rows: Rows, role: str, known: str, reading: Reading) -> Rows:
    def cause(row: pd.Series) -> str:
        return f"the {reading.roles[rows.file][role]} {row[role]!r} marks neither an edge nor a non-edge."

    return reading.reject(rows, ~_says(rows.frame[role], known), "it is unclear whether the row states an edge", cause)


def _plain(texts: pd.Series) -> pd.Series:
    """A denial that is missed becomes a fact, so `NOT.` and a NOT in full-width letters count too."""
    return texts.str.normalize("NFKC").str.rstrip(".")


def _says(column: pd.Series, pattern: str) -> np.ndarray:
    return matches(pd.Series(recode(column, _plain)), pattern)


def _mostly_binary(texts: pd.Series) -> bool:
    """A column `negative` may instead count something."""
    return bool(matches(texts, _NEGATION).mean() > 0.5)


def _is_in_words(header: str, column: pd.Series) -> bool:
    """Whether a column of negation says other things too, so that all but a NOT states the edge."""
    return bool(re.fullmatch(_QUALIFIER, folded(header))) or _has_word_and_its_negation(_plain(in_use(column)))


def _has_word_and_its_negation(texts: pd.Series) -> bool:
    """Such as `associated` and `not associated`."""
    words = texts.str.casefold()
    return bool(words[matches(words, "not[ _].+")].str[len("not ") :].isin(words).any())


def _has_yes_and_no(texts: pd.Series, *, strictly: bool) -> bool:
    yes, no = matches(texts, YES), matches(texts, NO)
    return bool(yes.any() and no.any() and ((yes | no).all() if strictly else (yes | no).mean() > 0.5))
