"""The cells of a benchmark, grouped so that each split is drawn once and each model is trained once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np

from hetlink.embed import registry
from hetlink.errors import InputError, near_matches
from hetlink.graph.folds import Origin
from hetlink.pipeline import options
from hetlink.pipeline.options import CANDIDATES, MODES, check_choice
from hetlink.schema import find_relation, find_relations

VERSION = version("hetlink")


@dataclass(frozen=True)
class Draw:
    """All that determines a split."""

    graph: str
    fingerprint: str
    trained_on: list[str]  # empty for the whole graph
    held_out: list[str]
    setting: str
    seed: int
    validation_share: float
    test_share: float


@dataclass(frozen=True)
class Cell:
    """All that determines one set of figures."""

    draw: Draw
    method: str
    hyperparameters: dict[str, Any]  # the defaults too
    mode: str
    candidates: str
    heads: bool

    @property
    def key(self) -> dict[str, Any]:
        fields = asdict(self)
        return fields.pop("draw") | fields | {"version": VERSION}


class Grid:
    """Takes the keywords of `benchmark`, and checks them before anything is exported."""

    def __init__(
        self,
        *,
        methods: str | Sequence[str],
        settings: str | Sequence[str],
        modes: str | Sequence[str],
        seeds: int | Sequence[int],
        candidates: str | Sequence[str],
        hyperparameters: Mapping[str, Any] | None,
        together: bool,
        validation: float,
        test: float,
        heads: bool,
    ) -> None:
        self.methods = choices([method.casefold() for method in choices(methods)])
        self.settings, self.modes, self.seeds, self.candidates = map(choices, (settings, modes, seeds, candidates))
        self.sweep = {name: choices(values) for name, values in (hyperparameters or {}).items()}
        self.together, self.validation, self.test, self.heads = together, validation, test, heads
        for name, values in (vars(self) | self.sweep).items():
            if values == []:
                raise InputError(f"Give at least one value for {name}.")
        for seed, setting, mode, choice in product(self.seeds, self.settings, self.modes, self.candidates):
            options.check_seed(seed)
            options.check_choice("setting", setting, options.SETTINGS)
            options.SplitOptions(validation=validation, test=test)
            check_choice("mode", mode, MODES)
            check_choice("candidates", choice, CANDIDATES)
        check_sweep(self.methods, self.sweep)

    def draws(self, origin: Origin, relations: Sequence[str], subset: bool) -> Iterator[Draw]:
        """Seed by seed, so that a run that is cut short has covered every relation."""
        names = _relation_names(origin, relations)
        trained_on = sorted({relation.type for relation in origin.relations}) if subset else []
        groups = [sorted(names)] if self.together else [[name] for name in names]
        for seed, setting, group in product(self.seeds, self.settings, groups):
            yield Draw(origin.graph, origin.fingerprint, trained_on, group, setting, seed, self.validation, self.test)

    def fits(self, draw: Draw) -> list[list[Cell]]:
        """The cells of a split, in groups that share a trained model."""
        return [
            [
                Cell(draw, method, hyperparameters, mode, candidates, self.heads)
                for mode, candidates in product(self.modes, self.candidates)
            ]
            for method in self.methods
            for hyperparameters in swept(method, self.sweep)
        ]

    def baseline(self, draw: Draw) -> list[Cell]:
        return [Cell(draw, "degree", {}, "end-to-end", candidates, self.heads) for candidates in self.candidates]


def choices(values: Any) -> list[Any]:
    """One value or several as a list, each once."""
    several = np.asarray(values).tolist() if isinstance(values, np.ndarray | np.generic) else values
    several = list(several) if isinstance(several, list | tuple | range) else [several]
    return [value for index, value in enumerate(several) if value not in several[:index]]


def check_sweep(methods: Sequence[str], sweep: Mapping[str, Sequence[Any]]) -> None:
    known = {method: registry.default_hyperparameters(method) for method in methods}
    for name, values in sweep.items():
        having = [method for method in methods if name in known[method]]
        if not having:
            hint = near_matches(name, (name for defaults in known.values() for name in defaults))
            raise InputError(f"None of the methods ({', '.join(methods)}) has the hyperparameter {name!r}.{hint}")
        for method, value in product(having, values):
            registry.check_hyperparameters(method, {name: value})


def swept(method: str, sweep: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Each combination of the swept values that the method takes, with its defaults for the rest."""
    axes = {
        name: [float(value) if isinstance(default, float) else value for value in sweep.get(name, [default])]
        for name, default in registry.default_hyperparameters(method).items()
    }
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def refusal(cell: Cell, origin: Origin) -> str:
    """Why the cell has no meaning, if it has none."""
    try:
        registry.check_combination(cell.method, cell.draw.setting, cell.mode)
    except InputError as error:
        return str(error)
    hides_all = set(find_relations(origin.relations, cell.draw.held_out)) == set(origin.relations)
    if cell.draw.setting == "free" and hides_all and registry.find_method(cell.method).abilities.embeddings:
        return f"The free setting would hide every relation, which leaves {cell.method} no graph to embed."
    return ""


def _relation_names(origin: Origin, asked: Sequence[str]) -> list[str]:
    """One name for each relation, however it was asked for: its type, unless only some of its kinds are meant."""
    every = [relation for relation in origin.relations if not relation.hierarchy]
    wanted = find_relations(origin.relations, asked) if asked else every
    if not wanted:
        raise InputError(f"{origin.graph} has only hierarchies. Name the relations to hold out.")
    whole = {r.type for r in wanted if set(find_relation(origin.relations, r.type)) <= set(wanted)}
    return choices([r.type if r.type in whole else r.full_name for r in wanted])
