"""Commands that train."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import print_frame, print_json, print_metrics, print_rows
from hetlink.cli.summary import Details, Ranks, print_evaluation
from hetlink.pipeline.options import DEFAULT_METHOD, TOP_K
from hetlink.progress import notice
from hetlink.spreadsheet import write_csv

if TYPE_CHECKING:
    from hetlink.pipeline.whole_run import RunResult

app = typer.Typer()

SaveModel = Annotated[Path | None, Option(help="Save the model, refitted on all known edges, to this file.")]

DEMO_QUERY = (
    "MATCH (g:Gene)-[p:PREDICTED_ASSOCIATES_GaD]->(d:Disease {name: 'Marfan syndrome'}) "
    "RETURN g.name, p.score, p.prior ORDER BY p.score DESC LIMIT 10"
)


@app.command()
def demo(method: opt.Method = DEFAULT_METHOD) -> None:
    """Run the whole loop on the Human Phenotype Ontology: which genes go with which diseases?"""
    with hetlink.connect() as db:
        result = hetlink.run(db, "hpo", "associates", method, top_k=5)
    _print_result(method, result)
    print(f'\nPredictions are hypotheses. Ask for more in Cypher:\n\n  hetlink query "{DEMO_QUERY}"')


@app.command()
def run(
    graph: opt.Graph,
    relation: opt.Relation,
    method: opt.Method = DEFAULT_METHOD,
    seed: opt.Seed = 0,
    training_seed: opt.TrainingSeed = None,
    split: opt.Split = "random",
    by: opt.By = None,
    test_from: opt.TestFrom = None,
    validation_from: opt.ValidationFrom = None,
    setting: opt.Setting = "partial",
    mode: opt.Mode = "end-to-end",
    only: opt.Only = None,
    features: opt.Features = None,
    weight: opt.Weight = None,
    negatives: opt.Negatives = None,
    candidates: opt.Candidates = "all",
    top_k: opt.Top = TOP_K,
    exact: opt.Exact = False,
    write: opt.Write = True,
    keep: opt.Keep = False,
    write_embeddings: Annotated[bool, Option("--write-embeddings", help="Store the node vectors too.")] = False,
    save_model: SaveModel = None,
    ranks: Ranks = None,
    details: Details = False,
    device: opt.Device = None,
    hyperparameters: opt.Hyperparameters = None,
    as_json: opt.Json = False,
) -> None:
    """Measure a method on held-out edges, refit it on all known edges and write its predictions."""
    with hetlink.connect() as db:
        result = hetlink.run(
            db,
            graph,
            relation,
            method,
            seed=seed,
            training_seed=training_seed,
            split=split,
            by=by,
            test_from=test_from,
            validation_from=validation_from,
            features=opt.names(features),
            weight=weight,
            negatives=opt.names(negatives),
            setting=setting,
            mode=mode,
            only=opt.names(only),
            candidates=candidates,
            top_k=opt.top_k(top_k),
            exact=exact,
            write=write,
            keep=keep,
            write_embeddings=write_embeddings,
            save_model=save_model,
            ranks=ranks,
            device=device,
            hyperparameters=opt.hyperparameters(hyperparameters),
        )
    if as_json:
        print_json(result.summary())
    else:
        _print_result(method, result, details=details)


@app.command()
def classify(
    graph: opt.Graph,
    relations: Annotated[list[str], Option(help="The classes beside `none`: R1,R2.")],
    method: opt.Method = "sage-pretrained",
    seed: opt.Seed = 0,
    only: opt.Only = None,
    top_k: opt.Top = TOP_K,
    write: opt.Write = True,
    keep: opt.Keep = False,
    plot: Annotated[Path | None, Option(help="The confusion matrix's image file, if not in hetlink's home.")] = None,
    device: opt.Device = None,
    hyperparameters: opt.Hyperparameters = None,
    as_json: opt.Json = False,
) -> None:
    """Label pairs with one of the relations, or `none`."""
    with hetlink.connect() as db:
        result = hetlink.classify(
            db,
            graph,
            opt.names(relations),
            method,
            seed=seed,
            only=opt.names(only),
            top_k=opt.top_k(top_k),
            write=write,
            keep=keep,
            plot=plot,
            device=device,
            hyperparameters=opt.hyperparameters(hyperparameters),
        )
    if as_json:
        print_json(result.summary())
        return
    _print_result(method, result)
    classes = result.metrics["classes"]
    print()
    rows = [[name, *counts] for name, counts in zip(classes, result.metrics["confusion"], strict=True)]
    print_rows(["true \\ predicted", *classes], rows)


@app.command()
def train(
    export: Annotated[Path, Argument(help="A file from `hetlink export --relation`.")],
    method: opt.Method = DEFAULT_METHOD,
    mode: opt.Mode = "end-to-end",
    training_seed: Annotated[int | None, Option(help="The seed of training, if not the export's.")] = None,
    candidates: opt.Candidates = "all",
    exact: opt.Exact = False,
    save_model: SaveModel = None,
    ranks: Ranks = None,
    details: Details = False,
    device: opt.Device = None,
    hyperparameters: opt.Hyperparameters = None,
    as_json: opt.Json = False,
) -> None:
    """Train and measure a method on an export, with no database."""
    from hetlink.embed.registry import check_hyperparameters
    from hetlink.pipeline.run_files import check_output_path

    check_hyperparameters(method, chosen := opt.hyperparameters(hyperparameters))
    save_model = save_model and check_output_path(save_model)
    ranks = ranks and check_output_path(ranks)
    trained = hetlink.train(hetlink.open_export(export), method, mode=mode, seed=training_seed, device=device, **chosen)
    evaluation = trained.evaluate(candidates=candidates, exact=exact or bool(ranks))
    if ranks:
        write_csv(evaluation.ranks(), ranks)
    if save_model:
        trained.refit(candidates=candidates).save(save_model)
    if as_json:
        print_json(evaluation.summary())
    else:
        print_evaluation(evaluation, details=details)


def _print_result(method: str, result: "RunResult", *, details: bool = False) -> None:
    if result.evaluation:
        print_evaluation(result.evaluation, details=details)
    else:
        print_metrics(method, result.metrics, result.baseline)
    notice("Seconds: " + ", ".join(f"{step} {seconds:.1f}" for step, seconds in result.seconds.items()))
    if result.predictions is not None:
        print(f"\nRun {result.run} wrote {len(result.predictions):,} predictions. The highest:\n")
        print_frame(result.predictions.head(10).filter(["source_name", "relation", "target_name", "score", "prior"]))
