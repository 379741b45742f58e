"""Probabilities as text. The command line imports this, so it imports nothing heavy."""

import math


def probability_text(probability: float) -> str:
    """Two significant digits, and near 1 as many as tell it from 1: `0.0024`, `0.83`, `0.9992`."""
    nines = math.floor(-math.log10(1 - probability)) if probability < 1 else 0
    return f"{probability:.{max(2, nines + 1)}g}"
