"""Refuse missing values and broken rows, and say which part of the file can be read."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats.series import Series


def refuse_holes(series: Series, rows: range, there: NDArray[np.bool_], columns: Mapping[int, str]) -> None:
    """`there` covers the first of `rows`, and `columns` gives the words for each column that is needed."""
    broken = [row for row in series.broken_rows if row in rows]
    short = {k: length for k, length in series.lengths.items() if k in columns and length < rows.stop}
    if short and not broken:
        column = min(short, key=short.__getitem__)
        raise RigappError(
            f"{columns[column]} has {short[column]} samples, where others have {series.samples}. The file "
            f"may be cut off. Read what all have with --rows 1:{short[column]}, or choose with --channels."
        )
    holed = [] if there.all() else [k for k in columns if not there[:, k].all()]
    holes = (rows.start + np.flatnonzero(~there[:, holed].all(axis=1))).tolist()
    if not broken and not holes:
        return
    stretch = _longest_stretch(sorted({*broken, *holes}), rows)
    remedies = [f"read the longest unbroken stretch with --rows {stretch}"] if stretch else []
    if broken:
        cause = series.broken_rows[min(broken)]
    else:
        column = next(k for k in holed if not there[holes[0] - rows.start, k])
        text = series.unreadable.get((holes[0], column), "")
        cause = f"{columns[column]} has a missing value in {series.place(holes[0])}"
        cause += f", where {text!r} is not a finite number" if text else ""
        cause += f" ({len(holes)} rows have missing values)." if len(holes) > 1 else "."
        if len(holed) < len(columns) and columns[column].startswith("Channel"):
            remedies.append("leave the channel out with --channels")
        if "," in text or text.count(".") > 1:
            remedies.append("give the decimal mark with --decimal")
    raise RigappError(f"{cause} {', or '.join(['Mend the file', *remedies])}.")


def _longest_stretch(bad: Iterable[int], rows: range) -> str | None:
    before, after = max(pairwise([rows.start - 1, *bad, rows.stop]), key=lambda pair: pair[1] - pair[0])
    return f"{before + 2}:{after}" if after - before > 1 else None
