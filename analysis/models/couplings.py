"""Directed couplings in pairs and in threes, and the kinds of network that they make."""

import math
from typing import Literal

Pair = tuple[int, int, float]
Triple = tuple[int, int, int, float]
Kind = Literal["pairwise", "three-body", "mixture", "none"]


def candidates(oscillators: int) -> tuple[int, int]:
    """How many directed pairwise and three-body couplings are possible."""
    return oscillators * (oscillators - 1), oscillators * math.comb(oscillators - 1, 2)


def kind_of(pairwise: bool, three_body: bool) -> Kind:
    if pairwise:
        return "mixture" if three_body else "pairwise"
    return "three-body" if three_body else "none"
