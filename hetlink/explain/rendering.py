"""Fills in the pages. Each is one file that needs no server and fetches nothing."""

import base64
import hashlib
import math
from collections.abc import Sequence
from datetime import date
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from hetlink.browser.style import PREDICTION_COLOUR, TEXT_COLOUR, colours
from hetlink.explain import findings, wording
from hetlink.explain.adjacency import Adjacency
from hetlink.explain.digits import probability_text

DECADES = 4  # of the scale on which scores are drawn, which ends at 1


def write_page(
    path: Path, template: str, adjacency: Adjacency, provenance: findings.Provenance, notes: Sequence[str], **view: Any
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hetlink.explain", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"on_scale": _on_scale, "probability": probability_text}
    script = (files("hetlink.explain") / "templates" / "shortlist.js").read_text(encoding="utf-8")
    environment.globals |= {
        "graph": adjacency,
        "provenance": provenance,
        "notes": notes,
        "today": date.today().isoformat(),
        "version": version("hetlink"),
        "colours": colours(adjacency.kinds),
        "prediction_colour": PREDICTION_COLOUR,
        "text_colour": TEXT_COLOUR,
        "strong": findings.STRONG,
        "moderate": findings.MODERATE,
        "noun": wording.noun,
        "support": partial(findings.support, adjacency),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    path.write_text(environment.get_template(template).render(view), encoding="utf-8", newline="\n")


def _on_scale(probability: float) -> float:
    """In per cent of a logarithmic scale."""
    return round(100 * (1 + math.log10(max(probability, 10**-DECADES)) / DECADES), 1)
