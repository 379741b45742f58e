"""Reads a TOML file of steps, and checks all that can be checked without a database."""

import inspect
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from hetlink.embed import registry
from hetlink.errors import InputError, near_matches
from hetlink.loaders import BUILT_IN
from hetlink.pipeline import options
from hetlink.pipeline.experiments import ray_workers
from hetlink.pipeline.experiments.benchmarking import benchmark
from hetlink.pipeline.experiments.clustering import cluster, embedding_settings
from hetlink.pipeline.experiments.grid import Grid
from hetlink.pipeline.loading import load
from hetlink.pipeline.pair_labels import classify
from hetlink.pipeline.whole_run import check_run, run
from hetlink.studies.sweeps import check_sweep, choices

# In the order in which they run.
FUNCTIONS: dict[str, Callable[..., Any]] = {f.__name__: f for f in (load, run, classify, benchmark, cluster)}
# These keywords take a list, under their own name or its plural, and the step is repeated for each combination.
REPEATED = {"run": ("relation", "method"), "classify": ("method",)}
INPUTS, OUTPUTS = ("source", "nodes", "edges", "train", "validation", "test"), ("out", "save_model", "plot")


@dataclass(frozen=True)
class Step:
    name: str
    place: str  # such as `[[run]] 2`
    arguments: dict[str, Any]  # every keyword of the function, defaults included


def read_plan(path: Path) -> list[Step]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}") from error
    for name, entries in tables.items():
        if name not in FUNCTIONS:
            hint = near_matches(name, FUNCTIONS)
            raise InputError(f"{path}: unknown step {name!r}.{hint} The steps are: {', '.join(FUNCTIONS)}.")
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            raise InputError(f"{path}: begin each {name} step with [[{name}]], in double brackets.")
    steps = []
    for name in FUNCTIONS:
        for number, table in enumerate(tables.get(name, []), 1):
            place = f"[[{name}]] {number}"
            try:
                steps += [Step(name, place, arguments) for arguments in _calls(name, table, path.resolve().parent)]
            except InputError as error:
                raise InputError(f"{path}, {place}: {error}") from error
    if not steps:
        raise InputError(f"{path} has no steps. Begin one with a line such as [[run]].")
    files = [step.arguments.get(key) for step in steps for key in ("save_model", "plot")]
    files += [step.arguments["out"] / "clusters.csv" for step in steps if step.name == "cluster"]
    if repeated := [file for file in files if file and files.count(file) > 1]:
        raise InputError(f"{path}: several results would overwrite each other in {repeated[0]}.")
    return steps


def _calls(name: str, table: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    """The checked arguments of each call that a table stands for."""
    parameters = dict(list(inspect.signature(FUNCTIONS[name]).parameters.items())[1:])
    repeated = REPEATED.get(name, ())
    keywords = {key: key for key in parameters} | {f"{key}s": key for key in repeated}
    given: dict[str, Any] = {}
    for key, value in table.items():
        if key not in keywords:
            raise InputError(f"unknown key {key!r}.{near_matches(key, keywords)} The keys are: {', '.join(keywords)}.")
        keyword = keywords[key]
        if keyword in given:
            raise InputError(f"give {keyword} or {keyword}s, not both.")
        if not _conforms(value, str | Sequence[str] if keyword in repeated else parameters[keyword].annotation):
            raise InputError(f"{key} cannot be {value!r}: it has the wrong type.")
        if name == "load" and key in INPUTS:
            value = [_input(folder, path) for path in value] if isinstance(value, list) else _input(folder, value)
        given[keyword] = folder / Path(value).expanduser() if key in OUTPUTS else value
    arguments = {key: parameter.default for key, parameter in parameters.items()} | given
    for key, value in arguments.items():
        if value is inspect.Parameter.empty or (key in (*repeated, "graph", "relations") and not value):
            raise InputError(f"{key} is missing.")
    calls = [
        arguments | dict(zip(repeated, values, strict=True))
        for values in product(*(choices(arguments[key]) for key in repeated))
    ]
    if repeated:
        shared = arguments["hyperparameters"] or {}
        check_sweep(choices(arguments["method"]), {key: [value] for key, value in shared.items()})
        for call in calls:
            defaults = registry.default_hyperparameters(call["method"])
            call["hyperparameters"] = {key: value for key, value in shared.items() if key in defaults}
    for call in calls:
        _check_values(name, call)
    return calls


def _input(folder: Path, path: str) -> Path:
    if not (found := folder / Path(path).expanduser()).exists():
        raise InputError(f"{found} does not exist.")
    return found


def _check_values(name: str, call: dict[str, Any]) -> None:
    options.check_seed(call.get("seed", 0))
    options.check_top_k(call.get("top_k", 1))
    if (
        name == "load"
        and call["graph"].casefold() not in BUILT_IN
        and not any(call[key] for key in INPUTS if key != "nodes")
    ):
        raise InputError(
            f"{call['graph']!r} is not built in, so it needs edges.{near_matches(call['graph'], BUILT_IN)}"
        )
    if name == "run":
        _split_options(call)
        check_run(**_arguments(check_run, call))
    elif name == "benchmark":
        Grid(**_arguments(Grid, call | {"held_out": _split_options(call)}))
        if call["ray"]:
            ray_workers.check_installed()
    elif name == "cluster":
        embedding_settings(call["methods"], call["hyperparameters"] or {})


def _split_options(call: dict[str, Any]) -> options.SplitOptions:
    shares = {name: call[name] for name in ("validation", "test") if name in call}
    return options.SplitOptions(call["split"], call["by"], call["test_from"], call["validation_from"], **shares)


def _arguments(function: Callable[..., Any], call: dict[str, Any]) -> dict[str, Any]:
    return {key: call[key] for key in inspect.signature(function).parameters}


def _conforms(value: Any, hint: Any) -> bool:
    """Whether a TOML value suits a keyword's annotation."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in inner)
    if origin is Literal:
        return value in inner
    if origin is Sequence:
        return isinstance(value, list) and all(_conforms(item, inner[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(_conforms(item, inner[1]) for item in value.values())
    return hint is Any or type(value) is hint or (hint is float and type(value) is int)
