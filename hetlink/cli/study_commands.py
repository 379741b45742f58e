"""Commands that run many experiments."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import hetlink
from hetlink.cli import arguments as opt
from hetlink.cli.output import FORMATS, print_frame, print_json
from hetlink.errors import InputError
from hetlink.pipeline.options import TEST_SHARE, VALIDATION_SHARE, check_choice
from hetlink.progress import notice
from hetlink.studies.published import PAPER_METHODS

app = typer.Typer()

Several = list[str] | None
Out = Annotated[Path, Option(help="The folder for the results. Those that it already holds are not computed again.")]
Methods = Annotated[Several, Option("--methods", "--method", help=f"Default: {','.join(PAPER_METHODS)}.")]
Swept = Annotated[Several, Option(help="One value, or several to sweep: V1,V2.")]


@app.command()
def benchmark(
    graph: opt.Graph,
    out: Out,
    relations: Annotated[Several, Option("--relations", "--relation", help="R1,R2, or all (the default).")] = None,
    methods: Methods = None,
    settings: Annotated[Several, Option("--settings", "--setting", help="partial (the default), free or both.")] = None,
    modes: Annotated[Several, Option("--modes", "--mode", help="end-to-end (the default), features or both.")] = None,
    seeds: Annotated[Several, Option("--seeds", "--seed", help="The seeds themselves, such as 0,1,2.")] = None,
    only: opt.Only = None,
    candidates: Annotated[Several, Option(help="all (the default), linked or both.")] = None,
    width: Swept = None,
    learning_rate: Swept = None,
    epochs: Swept = None,
    batch_size: Swept = None,
    others: Annotated[Several, Option("--set", help="Any hyperparameter, such as norm=1,2.")] = None,
    together: Annotated[bool, Option("--together", help="Hold out all the relations at once, for one model.")] = False,
    validation: opt.Validation = VALIDATION_SHARE,
    test: opt.Test = TEST_SHARE,
    split: opt.Split = "random",
    by: opt.By = None,
    test_from: opt.TestFrom = None,
    validation_from: opt.ValidationFrom = None,
    heads: Annotated[bool, Option("--heads", help="Rank each test edge from its target's end too.")] = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the cells over this Ray cluster.")] = None,
) -> None:
    """Measure a grid of methods, relations, settings, modes, seeds and hyperparameters. Resumable."""
    from hetlink.pipeline.experiments.benchmarking import check_finished

    sweep = {"width": width, "learning_rate": learning_rate, "epochs": epochs, "batch_size": batch_size}
    for assignment in others or []:
        [(name, text)] = opt.assignments([assignment]).items()
        name = name.replace("-", "_")
        sweep[name] = [*(sweep.get(name) or []), text]
    if not all(type(seed) is int for seed in _values(seeds)):
        raise InputError(f"Seeds are whole numbers, as in 0,1,2, not {','.join(seeds or [])!r}.")
    axes = {"relations": relations, "methods": methods, "settings": settings, "modes": modes, "candidates": candidates}
    given: dict[str, Any] = {name: opt.names(texts) for name, texts in axes.items() if texts}
    with hetlink.connect() as db:
        results = hetlink.benchmark(
            db,
            graph,
            out=out,
            seeds=_values(seeds or ["0"]),
            only=opt.names(only),
            hyperparameters={name: _values(texts) for name, texts in sweep.items() if texts},
            together=together,
            validation=validation,
            test=test,
            split=split,
            by=by,
            test_from=test_from,
            validation_from=validation_from,
            heads=heads,
            ray=ray,
            **given,
        )
    mrr = "both_ends_mrr" if heads else "filtered_mrr"
    swept = [name for name, texts in sweep.items() if name in results and len(_values(texts)) > 1]
    shown = ["relation", "setting", "method", "mode", "candidates", "seed", *swept, "status", "validation_mrr"]
    figures = [mrr, f"{mrr}_low", f"{mrr}_high", f"matched_baseline_{mrr}", "versus_baseline_p"]
    table = results[[*shown, "trained_share", *figures, "paper_hits@10", "published_hits@10"]]
    print_frame(table.rename(columns=dict(zip(figures[1:], ["low", "high", "degree", "p"], strict=True))))
    for reason in results.loc[results["status"] == "refused", "reason"].unique():
        notice(f"Refused: {reason}")
    notice(f"Wrote {out / 'results.csv'} and {out / 'report.html'}.")
    check_finished(results)


@app.command()
def cluster(
    graph: opt.Graph,
    out: Out,
    methods: Methods = None,
    kind: Annotated[str, Option(help="The kind of node to cluster. It needs a hierarchy.")] = "Disease",
    seed: Annotated[int, Option(help="Decides the training, t-SNE and k-means.")] = 0,
    hyperparameters: opt.Hyperparameters = None,
    as_json: opt.Json = False,
) -> None:
    """Compare k-means clusters of embeddings with the top categories of a hierarchy. Resumable."""
    from hetlink.pipeline.experiments.benchmarking import check_finished

    with hetlink.connect() as db:
        results = hetlink.cluster(
            db,
            graph,
            out=out,
            methods=opt.names(methods) if methods else PAPER_METHODS,
            kind=kind,
            seed=seed,
            hyperparameters=opt.hyperparameters(hyperparameters),
        )
    if as_json:
        print_json({"results": results.astype(object).where(results.notna(), None).to_dict("records")})
    else:
        print_frame(results.filter(regex="^(method|status)$|purity|nmi").dropna(axis=1, how="all"))
    counts = "{scored:,} nodes in {categories} categories. Left out: {in_several:,} in several, {in_none:,} in none."
    notice(f"{counts.format(**results.iloc[0])} The results are in {out}.")
    check_finished(results)


@app.command()
def batch(
    file: Annotated[Path, Argument(help="A TOML file of load, run, classify, benchmark and cluster steps.")],
    format_: opt.Format = "table",
) -> None:
    """Check a file of steps, then run them."""
    from hetlink.pipeline.experiments.benchmarking import check_finished

    check_choice("format", format_, FORMATS)
    with hetlink.connect() as db:
        results = hetlink.batch(db, file)
    print_frame(results, format_)
    check_finished(results)


def _values(texts: Several) -> list[Any]:
    return [opt.literal(text) for text in opt.names(texts)]
