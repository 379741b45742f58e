"""The peak memory of every method on all of Hetionet. It does not grow with the epochs, so each runs two."""

from functools import partial

import hetlink
from benchmarks.timing import Results, command
from hetlink.embed.registry import METHODS, default_hyperparameters


def measure(results: Results) -> None:
    export = results.folder / "hetionet.export"
    if not export.exists():
        command("export", "hetionet", "--relation", "causes", "--out", export)
        hetlink.LocalServer().stop()
    for name in METHODS:
        brief = [f"--set={key}=2" for key in default_hyperparameters(name) if key.endswith("epochs")]
        results.record(name, partial(command, "train", export, "--method", name, *brief))
