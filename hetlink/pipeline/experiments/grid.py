"""The cells of a benchmark, grouped so that each split is drawn once and each model is trained once."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from hetlink.embed import registry
from hetlink.errors import InputError
from hetlink.graph.folds import Origin
from hetlink.pipeline import options
from hetlink.pipeline.options import CANDIDATES, MODES, SplitOptions, check_choice
from hetlink.schema import find_relation, find_relations
from hetlink.studies.grid_cells import Cell, SplitKey
from hetlink.studies.sweeps import check_sweep, choices, swept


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
        held_out: SplitOptions,
        heads: bool,
    ) -> None:
        self.methods = choices([method.casefold() for method in choices(methods)])
        self.settings, self.modes, self.seeds, self.candidates = map(choices, (settings, modes, seeds, candidates))
        self.sweep = {name: choices(values) for name, values in (hyperparameters or {}).items()}
        self.together, self.held_out, self.heads = together, held_out, heads
        for name, values in (vars(self) | self.sweep).items():
            if values == []:
                raise InputError(f"Give at least one value for {name}.")
        for seed, setting, mode, choice in product(self.seeds, self.settings, self.modes, self.candidates):
            options.check_seed(seed)
            options.check_choice("setting", setting, options.SETTINGS)
            check_choice("mode", mode, MODES)
            check_choice("candidates", choice, CANDIDATES)
        check_sweep(self.methods, self.sweep)

    def split_keys(self, origin: Origin, relations: Sequence[str], subset: bool) -> Iterator[SplitKey]:
        """Seed by seed, so that a run that is cut short has covered every relation."""
        names = _relation_names(origin, relations)
        trained_on = sorted({relation.type for relation in origin.relations}) if subset else []
        groups = [sorted(names)] if self.together else [[name] for name in names]
        held_out = self.held_out
        for seed, setting, group in product(self.seeds, self.settings, groups):
            yield SplitKey(
                graph=origin.graph,
                fingerprint=origin.fingerprint,
                trained_on=trained_on,
                held_out=group,
                setting=setting,
                seed=seed,
                validation_share=held_out.validation,
                test_share=held_out.test,
                split=held_out.kind,
                by=held_out.edge_property,
                test_from=str(held_out.test_from or ""),
                validation_from=str(held_out.validation_from or ""),
            )

    def fits(self, split_key: SplitKey) -> list[list[Cell]]:
        """The cells of a split, in groups that share a trained model."""
        return [
            [
                Cell(split_key, method, hyperparameters, mode, candidates, self.heads)
                for mode, candidates in product(self.modes, self.candidates)
            ]
            for method in self.methods
            for hyperparameters in swept(method, self.sweep)
        ]

    def baseline(self, split_key: SplitKey) -> list[Cell]:
        return [
            Cell(split_key, options.BASELINE_METHOD, {}, "end-to-end", candidates, self.heads)
            for candidates in self.candidates
        ]


def refusal(cell: Cell, origin: Origin) -> str:
    """Why the cell has no meaning, if it has none."""
    try:
        registry.check_combination(cell.method, cell.split_key.setting, cell.mode)
        registry.check_split_kind(cell.method, cell.split_key.split)
    except InputError as error:
        return str(error)
    hides_all = set(find_relations(origin.relations, cell.split_key.held_out)) == set(origin.relations)
    if cell.split_key.setting == "free" and hides_all and registry.find_method(cell.method).abilities.embeddings:
        return f"The free setting would hide every relation, which leaves {cell.method} no graph to embed."
    return ""


def _relation_names(origin: Origin, asked: Sequence[str]) -> list[str]:
    """One name for each relation, however it was asked for: its type, unless only some of its kinds are meant."""
    every = [relation for relation in origin.relations if not (relation.hierarchy or relation.denies)]
    wanted = find_relations(origin.relations, asked) if asked else every
    if not wanted:
        raise InputError(f"{origin.graph} has only hierarchies. Name the relations to hold out.")
    whole = {r.type for r in wanted if set(find_relation(origin.relations, r.type)) <= set(wanted)}
    return choices([r.type if r.type in whole else r.full_name for r in wanted])
