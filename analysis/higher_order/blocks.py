"""One result from those of separate stretches of a time series."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from analysis.higher_order.results import Interactions
from analysis.models.couplings import kind_of


def join_blocks(results: Sequence[Interactions], samples: Sequence[int]) -> Interactions:
    """Keep what holds in at least half of the decided samples, with its mean weight where it was found.

    Harmonics, raw couplings and parameters are those of the longest decided stretch.
    """
    decided = [(n, each) for n, each in zip(samples, results, strict=True) if each.type != "undetermined"]
    if len(decided) < 2:
        return decided[0][1] if decided else results[int(np.argmax(samples))]
    total = sum(n for n, _ in decided)
    longest = max(decided, key=lambda block: block[0])[1]
    joined: dict[str, Any] = {}
    present = []
    for kind, name in (("pairwise", "pairwise"), ("three-body", "three_body")):
        found: dict[tuple[int, ...], list[tuple[float, float, float]]] = defaultdict(list)
        for n, each in decided:
            rows, confidence = getattr(each, name), getattr(each, f"{name}_confidence")
            for k, row in enumerate(rows):
                found[row[:-1]].append((n, n * row[-1], n * confidence[k] if confidence else 0))
        sums = {nodes: np.sum(found[nodes], axis=0).tolist() for nodes in sorted(found)}
        kept = {nodes: own for nodes, own in sums.items() if 2 * own[0] >= total}
        joined[name] = [(*nodes, weight / n) for nodes, (n, weight, _) in kept.items()]
        joined[f"{name}_confidence"] = [sure / total for _, _, sure in kept.values() if sure]
        present.append(2 * sum(n for n, each in decided if each.type in (kind, "mixture")) >= total)
    listed = {row[:-1] for row in (*joined["pairwise"], *joined["three_body"])}
    return replace(
        longest,
        type=kind_of(*present),
        harmonics=[each for each in longest.harmonics if each.nodes in listed],
        **joined,
    )
