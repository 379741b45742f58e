"""Chooses the run, or the user's model, that answers for a relation."""

from dataclasses import dataclass
from pathlib import Path

from hetlink.cypher.composing import compose
from hetlink.cypher.database import Database, Row
from hetlink.cypher.runs import read_runs
from hetlink.cypher.templates import template
from hetlink.errors import InputError
from hetlink.explain.findings import Provenance
from hetlink.pipeline.exploring.scope import Scope
from hetlink.pipeline.predictor import Predictor, open_model
from hetlink.pipeline.run_files import model_path
from hetlink.schema import Relation

ModelArgument = Predictor | str | Path


@dataclass(frozen=True, eq=False)
class Answerer:
    """One relation of a stored run, or of a model that the user named."""

    graph: str
    relation: Relation
    method: str
    negatives: tuple[str, ...]  # the types that it took for known negatives
    run: Row | None = None
    given: Predictor | None = None

    @property
    def has_model(self) -> bool:
        return self.run is None or model_path(self.run["id"]).is_file()

    def open(self) -> Predictor:
        if not self.has_model:
            raise InputError(
                f"{self.missing_model} Name its file with --model, or repeat the run here. "
                "`hetlink query candidates` lists the predictions that are stored."
            )
        return self.given or open_model(model_path((self.run or {})["id"]))

    def provenance(self, is_stale: bool) -> Provenance:
        run, relation = self.run or {}, self.relation
        trained = run.get("created", "")[: len("2000-01-31")]
        return Provenance(self.graph, relation.type, self.method, run.get("id"), trained, is_stale)

    def staleness(self, reads_graph: bool) -> str:
        since = f"{self.graph} has changed since {self.method} was trained."
        return f"{since} It scores the graph as it is now." if reads_graph else f"{since} Run it again."

    @property
    def missing_model(self) -> str:
        run = (self.run or {})["id"]
        return f"The model of run {run} is not in {model_path(run).parent}."


def opened(model: ModelArgument | None, graph: str | None, method: str | None) -> tuple[Predictor | None, str | None]:
    """The model that a user named, if any, and the graph to ask."""
    if model is None:
        return None, graph
    if method:
        raise InputError("Name a model or a method, not both.")
    predictor = model if isinstance(model, Predictor) else open_model(model)
    if not predictor.prior_calibrations:
        raise InputError("This model is from a run that did not finish, so it is not calibrated. Run it again.")
    if graph and graph.casefold() != predictor.split.origin.graph.casefold():
        raise InputError(f"This model is of {predictor.split.origin.graph}, not of {graph}.")
    return predictor, predictor.split.origin.graph


def answerers(db: Database, scope: Scope, given: Predictor | None) -> list[Answerer]:
    """For each relation in scope, the model given, or else the run that the saved query `candidates` uses."""
    found = []
    for record in scope.graphs:
        if given:
            negatives = tuple(denial[1] for denials in given.split.denials.values() for denial in denials)
            found += [Answerer(record.name, r, given.method, negatives, given=given) for r in given.relations]
            continue
        rows = db.read(compose(template("answering_runs"), {}), graph=record.name, method=scope.values.get("method"))
        runs = {run["id"]: run for run in read_runs(db, record.name)}
        answering = {row["full_name"]: runs[row["run"]] for row in rows}
        for relation in record.relations:
            if run := answering.get(relation.full_name):
                found.append(Answerer(record.name, relation, run["method"], tuple(run.get("negatives", ())), run))
    return [answerer for answerer in found if scope.includes(answerer.relation)]
