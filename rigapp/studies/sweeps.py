"""Any quantity of the steps against the controls: curves for one control, and maps for two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.signals.sampling import Array
from rigapp.errors import RigappError
from rigapp.studies.presentation import COLOURS, Axis, Colour, Curve, Map, Marker, Panels, Plot
from rigapp.studies.steps import AtStep

_LABELS = {"coupling": "Coupling K", "tap": "Tap", "step": "Step"}
_LEGS: dict[str, tuple[Colour | None, Marker]] = {
    "": (None, "circle"),
    "up": ("blue", "right"),
    "down": ("red", "left"),
}
_MOST_PARTS = 8
"""Where other controls were swept too, a curve is drawn for each of their settings, up to so many."""


@dataclass(frozen=True)
class Control:
    name: str
    axis: Axis
    values: Array
    """One for each step."""


class Sweep:
    """The steps of a result, laid out along the controls named in `against`, or else those that varied."""

    def __init__(
        self, steps: Sequence[AtStep], units: Mapping[str, str] | None = None, against: Sequence[str] = ()
    ) -> None:
        known = _controls(steps, units or {})
        if len(against) > 2 or len(set(against)) < len(against) or not known.keys() >= set(against):
            raise RigappError(
                f"A study is drawn against one or two of {', '.join(known)}, not against {','.join(against)}."
            )
        swept = _independent([known[name] for name in known if name not in ("tap", "step")])
        fallback = next(
            (known[name] for name in ("tap", "step") if name in known and _varies(known[name])), None
        )
        # An Arnold tongue stands on its frequency axis.
        usual = sorted(swept[:2], key=lambda control: control.axis.unit != "Hz")
        self.controls = [known[name] for name in against] or usual or [fallback or known["step"]]
        self._others = _independent([*self.controls, *swept])[len(_independent(self.controls)) :]

    @property
    def control(self) -> Control:
        return self.controls[0]

    def figure(
        self,
        name: str,
        quantity: Axis,
        series: Mapping[str, ArrayLike],
        *,
        title: str = "",
        caption: str = "",
    ) -> Plot | Map | Panels:
        """Draw each of `series`, which has a value or None for each step, as curves or as a map."""
        panels = self.panels(name, quantity, series)
        if len(panels) == 1:
            return replace(panels[0], title=title, caption=caption)
        return Panels(name=name, title=title, caption=caption, panels=panels)

    def panels(self, name: str, quantity: Axis, series: Mapping[str, ArrayLike]) -> list[Plot | Map]:
        if len(series) > 1 and (len(self.controls) == 2 or self._others):
            # Colour is taken, so each series has a panel, and all have one scale.
            quantity = spanning(quantity, series.values())
            return [
                replace(panel, title=label)
                for label, values in series.items()
                for panel in self.panels(f"{name} {label}", quantity, {"": values})
            ]
        if len(self.controls) == 2:
            return [replace(self.map(quantity, values), name=name) for values in series.values()]
        curves = [
            replace(curve, colour=colour) if len(series) > 1 else curve
            for (label, values), colour in zip(series.items(), cycle(COLOURS))
            for curve in self.curves(values, label)
        ]
        return [Plot(name=name, x=self.control.axis, y=quantity, curves=curves)]

    def curves(
        self, values: ArrayLike, label: str = "", bounds: tuple[ArrayLike, ArrayLike] | None = None
    ) -> list[Curve]:
        """The mean at each setting with its standard error over repeats, and each leg as a curve of its own.

        `bounds` are the ends of each step's own error bar, which serve where a setting has one step.
        """
        from analysis.dynamics.synchrony import legs  # Here, so that a study that draws nothing spares scipy.

        x, y = self.control.values, np.array(values, float)
        ends = None if bounds is None else np.array(bounds, float)
        curves = []
        parts = self._parts()
        for setting, part in parts.items():
            for leg, on_leg in (legs(x[part]) or {"": np.ones(part.sum(), bool)}).items():
                chosen = np.flatnonzero(part)[on_leg]
                curve = mean_curve(x[chosen], y[chosen], None if ends is None else ends[:, chosen])
                colour, marker = _LEGS[leg]
                curves.append(
                    replace(
                        curve,
                        label=", ".join(filter(None, (label, setting, leg))),
                        colour=colour if len(parts) == 1 else None,
                        marker=marker,
                        line="dashed" if leg == "down" else "solid",
                    )
                )
        return curves

    def map(self, quantity: Axis, values: ArrayLike) -> Map:
        """The mean over the steps at each pair of settings."""
        (xs, column), (ys, row) = (np.unique(each.values, return_inverse=True) for each in self.controls)
        mean, _, _ = _means(row * len(xs) + column, np.array(values, float), len(xs) * len(ys))
        x, y = (each.axis for each in self.controls)
        return Map(x=x, y=y, xs=xs, ys=ys, values=mean.reshape(len(ys), len(xs)), quantity=quantity)

    def _parts(self) -> dict[str, NDArray[np.bool_]]:
        """The steps at each setting of the other controls: those at another setting are no repeats."""
        if not self._others:
            return {"": np.ones(len(self.control.values), bool)}
        settings, part = np.unique([each.values for each in self._others], axis=1, return_inverse=True)
        shown = np.unique(np.linspace(0, settings.shape[1] - 1, _MOST_PARTS).round().astype(int))
        return {
            ", ".join(f"{c.name} {v:.3g}" for c, v in zip(self._others, settings[:, k], strict=True)): part
            == k
            for k in shown
        }


def spanning(axis: Axis, series: Iterable[ArrayLike]) -> Axis:
    """The axis with both its limits, so that panels which each show one of `series` have one scale."""
    values = np.concatenate([np.array(each, float).ravel() for each in series])
    known, (low, high) = values[np.isfinite(values)], axis.limits
    if not (known.size and np.ptp(known)):
        return axis
    return replace(axis, limits=(known.min() if low is None else low, known.max() if high is None else high))


def mean_curve(x: Array, y: Array, bounds: Array | None = None) -> Curve:
    """The mean of `y` at each value of `x`, with its standard error, or a single value's own `bounds`."""
    levels, level = np.unique(x, return_inverse=True)
    mean, error, count = _means(level, y, len(levels))
    low, high = mean - error, mean + error
    if bounds is not None:
        alone = (count == 1)[level] & np.isfinite(y)
        low[level[alone]], high[level[alone]] = bounds[:, alone]
    return Curve(levels, mean, low=low, high=high) if np.isfinite(low).any() else Curve(levels, mean)


def _means(group: NDArray[np.intp], values: Array, groups: int) -> tuple[Array, Array, NDArray[np.intp]]:
    """The mean, its standard error and the count of the finite values in each group."""
    group, values = group[np.isfinite(values)], values[np.isfinite(values)]
    count = np.bincount(group, minlength=groups)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.bincount(group, values, groups) / count
        variance = np.bincount(group, (values - mean[group]) ** 2, groups) / (count - 1)
        return mean, np.sqrt(variance / count), count


def _controls(steps: Sequence[AtStep], units: Mapping[str, str]) -> dict[str, Control]:
    """What every step has a value of: the controls, and the tap and the step's number as stand-ins."""
    rows = [
        {"coupling": step.coupling, **step.settings, "tap": step.tap, "step": step.position + 1}
        for step in steps
    ]
    controls = {}
    for name in rows[0]:
        if all(row.get(name) is not None for row in rows):
            values = np.array([row[name] for row in rows], float)
            log = name not in ("tap", "step") and _crowds_towards_zero(values)
            controls[name] = Control(name, Axis(_LABELS.get(name, name), units.get(name, ""), log), values)
    return controls


def _crowds_towards_zero(values: Array) -> bool:
    levels = np.unique(values[values > 0])
    if len(levels) < 5 or values.min() < 0:
        return False
    return bool(np.median(levels) < levels[-1] / 4 and levels[-1] > 20 * levels[0])


def _varies(control: Control) -> bool:
    return bool(np.ptp(control.values))


def _independent(controls: Sequence[Control]) -> list[Control]:
    """Those that vary while the ones before them stay. Along a path, the first control fixes the rest."""
    kept: list[Control] = []
    settings = 1
    for control in controls:
        if (count := np.unique([each.values for each in (*kept, control)], axis=1).shape[1]) > settings:
            kept, settings = [*kept, control], count
    return kept
