"""Options that several commands share."""

import csv
import json
from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, Option

from hetlink.embed.registry import METHODS
from hetlink.errors import InputError
from hetlink.pipeline.options import FEATURE_TYPES, SPLITS, TopK, check_top_k

Graph = Annotated[str, Argument(help="hetionet, alshahrani, hpo or a graph of your own.", show_default=False)]
Relation = Annotated[list[str], Option(help="A verb, abbreviation or type (treats, CtD); several as R1,R2; or all.")]
Method = Annotated[str, Option(help=f"One of {', '.join(METHODS)}.")]
Seed = Annotated[int, Option(help="Decides the split, the negatives and the training.")]
TrainingSeed = Annotated[int | None, Option(help="The seed of training, if it is to differ from --seed.")]
Device = Annotated[str | None, Option(help="cpu or cuda. By default, a GPU if one works.")]
Split = Annotated[str, Option(help=f"Which edges are held out: {', '.join(SPLITS)}.")]
By = Annotated[str | None, Option(help="The edge property of a given split's folds, or of a time split's dates.")]
TestFrom = Annotated[str | None, Option(help="A time split tests on edges from this year or ISO date on.")]
ValidationFrom = Annotated[str | None, Option(help="And validates on those from this earlier one.")]
Features = Annotated[
    list[str] | None, Option(help=f"Node properties to learn from: NAME or NAME:{'|'.join(FEATURE_TYPES)}.")
]
Weight = Annotated[str | None, Option(help="An edge property of confidence.")]
Negatives = Annotated[list[str] | None, Option(help="A relation of known non-edges, such as contraindications.")]
Setting = Annotated[str, Option(help="partial, or free to hide the whole relation from the graph.")]
Mode = Annotated[str, Option(help="end-to-end, or features to give the embeddings to a classifier.")]
Only = Annotated[list[str] | None, Option(help="Train on these relations alone: R1,R2.")]
Validation = Annotated[float, Option(help="The share of edges to validate on.")]
Test = Annotated[float, Option(help="The share of edges to test on.")]
Candidates = Annotated[str, Option(help="all, or linked: only targets with an edge of the relation.")]
Top = Annotated[
    str, Option(help="Predictions for each source and each target: a number, all, or auto for 20 less the hopeless.")
]
Exact = Annotated[bool, Option("--exact", help="Use no sample and score every pair, however large the relation.")]
Write = Annotated[bool, Option(help="Write to the database.")]
Keep = Annotated[bool, Option("--keep", help="Keep this method's earlier predictions of the relation.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Format = Annotated[str, Option("--format", help="table, csv or json.")]
Hyperparameters = Annotated[list[str] | None, Option("--set", help="A hyperparameter, such as width=256.")]
Symmetric = Annotated[list[str] | None, Option(help="A relation that has no direction.")]
Directed = Annotated[list[str] | None, Option(help="A relation to keep directed though most edges are mutual.")]


def names(values: list[str] | None) -> list[str]:
    """Names from an option that may be repeated or list several. A name with a comma goes in double quotes."""
    rows = csv.reader(values or [], skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()]


def assignments(values: list[str] | None) -> dict[str, str]:
    for value in values or []:
        if "=" not in value:
            raise InputError(f"Expected NAME=VALUE, not {value!r}.")
    return {name.strip(): text for name, _, text in (value.partition("=") for value in values or [])}


def literal(text: str) -> Any:
    """The number or truth value that the text spells, or else the text."""
    with suppress(ValueError):
        return json.loads(text)
    return text


def hyperparameters(values: list[str] | None) -> dict[str, Any]:
    return {name.replace("-", "_"): literal(text) for name, text in assignments(values).items()}


def top_k(text: str) -> TopK:
    value = literal(text.casefold())
    check_top_k(value)
    return value
