"""The numbers of steps or circuits as text. It imports no numerical library."""

from collections.abc import Iterable


def ranges(numbers: Iterable[int], separator: str = ",") -> str:
    """Write 1, 2, 3 and 5 as "1-3,5"."""
    chosen = set(numbers)
    firsts = sorted(k for k in chosen if k - 1 not in chosen)
    lasts = sorted(k for k in chosen if k + 1 not in chosen)
    return separator.join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
