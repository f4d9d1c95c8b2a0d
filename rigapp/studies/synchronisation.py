"""Synchrony against any control: of all circuits, of pairs, of groups and layers, and with a drive."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from analysis.dynamics import synchrony as measures
from analysis.dynamics.synchrony import GroupSynchrony, Hysteresis, Synchrony, hysteresis
from analysis.models.wiring import Link, Wiring
from analysis.signals.sampling import Array, Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.formats.selection import positions
from rigapp.model.recording import Recording, Volts
from rigapp.model.scope import WHOLE, Scope, step_ranges
from rigapp.studies.channels import circuits_of, is_bench, with_drives
from rigapp.studies.documents import Row
from rigapp.studies.presentation import Axis, Curve, Figure, Matrix, Panels, Plot, Presentation
from rigapp.studies.results import Result, about, failed_steps, left_out_sentences
from rigapp.studies.steps import AtStep, place, step_table
from rigapp.studies.sweeps import Sweep
from rigapp.studies.wording import number

QUANTITIES = {
    "order_parameter": Axis("Order parameter", limits=(0, 1)),
    "mean_phase_locking": Axis("Mean phase locking", limits=(0, 1)),
    "error_v": Axis("Synchronisation error", "V", limits=(0, None)),
}
_LOCKING = Axis("Phase-locking value", limits=(0, 1))


@dataclass(frozen=True, kw_only=True)
class StepSynchrony(Synchrony, AtStep):
    """The synchrony of one step. For a long step, the mean over its blocks."""

    replica_errors_v: dict[str, float]
    """For each layer of the wiring that joins circuits one to one, the mean error of its pairs."""


@dataclass(frozen=True, kw_only=True)
class SynchronyStudy(Result):
    steps: list[StepSynchrony]
    groups: dict[str, list[int]]
    """The channels of each of a step's `groups`."""
    drives: list[str]
    hysteresis: dict[str, Hysteresis]
    """For each of `QUANTITIES`. Empty unless one control was swept both up and down."""
    failed_steps: dict[int, str]
    """By position, why a step is not among `steps`."""

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        sweep, swept = Sweep(self.steps, self.units, against), len(self.steps) > 1
        chosen = next(
            (each for each in self.steps if each.position == step), None if swept else self.steps[0]
        )
        if len(self.channels) == 1:
            locking = [_drive_locking(each).max() for each in ([chosen] if chosen else self.steps)]
            span = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (min(locking), max(locking))))
            headline = f"The phase-locking value with the drive is {span}, where 1 is locked."
        elif chosen:
            headline = (
                f"Order parameter {number(chosen.order_parameter)}, error {number(chosen.error_v)} V, "
                f"mean phase locking {number(chosen.mean_phase_locking)}."
            )
        else:
            orders = [each.order_parameter for each in self.steps]
            headline = (
                f"The order parameter runs from {min(orders):.2f} to {max(orders):.2f}, where 1 is synchrony."
            )
        columns = {name: axis.label for name, axis in QUANTITIES.items()}
        for name in self._further_columns(self.steps[0]):
            quantity, _, group = name.partition(" ")
            columns[name] = f"{QUANTITIES[quantity].label}, {group}" if quantity in QUANTITIES else name
        pairs = [
            replace(each, detail=swept or each.name != "phase_locking")
            for each in self._of_pairs(chosen or self.steps[-1])
        ]
        return Presentation(
            warnings=left_out_sentences({each.position: each.left_out for each in self.steps}),
            headline=headline,
            sentences=list(filter(None, [hysteresis_sentence(self)])),
            items=[
                *(self._along(sweep) if swept else ()),
                *pairs,
                step_table(self.to_rows(), self.steps, columns),
            ],
        )

    def to_rows(self) -> list[Row]:
        rows = {
            step.position: step.first_columns(self.path)
            | {name: getattr(step, name) for name in QUANTITIES}
            | {"verdict": "ok", "reason": None}
            | self._further_columns(step)
            | {"left_out": ", ".join(self.channels[k] for k in sorted(step.left_out))}
            for step in self.steps
        }
        blank = dict.fromkeys(rows[self.steps[0].position]) | {"file": str(self.path), "verdict": "failed"}
        rows |= {k: blank | {"step": k + 1, "reason": why} for k, why in self.failed_steps.items()}
        return [rows[position] for position in sorted(rows)]

    def _further_columns(self, step: StepSynchrony) -> Row:
        return {
            **{f"error_v {name}": error for name, error in _errors(step).items()},
            **{f"order_parameter {name}": group.order_parameter for name, group in step.groups.items()},
            **{f"locking to {name}": _drive_locking(step)[k] for k, name in enumerate(self.drives)},
        }

    def _along(self, sweep: Sweep) -> Iterator[Figure]:
        """What is particular to the experiment comes first."""
        steps = self.steps
        if self.drives:
            locking = dict(
                zip(self.drives, np.transpose([_drive_locking(each) for each in steps]), strict=True)
            )
            caption = "The phase-locking value of the circuits with the drive, averaged over the circuits."
            yield sweep.figure(
                "drive_locking", _LOCKING, locking, title="Locking to the drive", caption=caption
            )
        if errors := {name: [_errors(each)[name] for each in steps] for name in _errors(steps[0])}:
            caption = "The synchronisation error within each group of circuits, and between replicas."
            yield sweep.figure("group_errors", QUANTITIES["error_v"], errors, caption=caption)
        if orders := {name: [each.groups[name].order_parameter for each in steps] for name in self.groups}:
            caption = "The order parameter of each group of circuits."
            yield sweep.figure("group_orders", QUANTITIES["order_parameter"], orders, caption=caption)
        if len(self.channels) == 1:
            return
        yield Panels(
            name="synchrony",
            caption="Kuramoto's order parameter and the mean phase-locking value of the Hilbert phases, "
            "and the mean distance between two signals. Bars are standard errors over repeated steps.",
            panels=[
                panel
                for name, axis in QUANTITIES.items()
                for panel in sweep.panels(name, axis, {"": [getattr(each, name) for each in steps]})
            ],
        )

    def _of_pairs(self, step: StepSynchrony) -> Iterator[Figure]:
        at = f" at step {step.position + 1}" * (len(self.steps) > 1)
        known = np.array([np.nan if k in step.left_out else 1 for k in range(len(self.channels))])
        for name, title, values, axis in (
            ("phase_locking", "Phase locking", step.phase_locking, _LOCKING),
            ("errors", "Error", step.errors_v, QUANTITIES["error_v"]),
        ):
            values = values * np.outer(known, known)
            yield Matrix(
                name=name,
                title=f"{title} of each pair{at}",
                nodes=self.channels,
                values=values,
                quantity=axis,
            )
        yield Plot(
            name="frequencies",
            title=f"Mean frequency{at}",
            x=Axis(ticks=dict(enumerate(self.channels))),
            y=Axis("Frequency", "Hz"),
            curves=[Curve(range(len(known)), step.frequencies_hz * known, line=None)],
        )


def synchrony(
    recording: Recording,
    *,
    groups: Sequence[str | Sequence[int]] = (),
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> SynchronyStudy:
    """Measure the order parameter, the synchronisation error and the phase-locking values of each step.

    Each of `groups` is measured apart too: positions from 0, or text such as "1-6" or "x1+x3". By default
    they are the connected parts of each layer, where the wiring has several layers.
    """
    circuits, (signals, drives) = circuits_of(recording), with_drives(recording)
    names = circuits.channels
    members, replicas = _layers(circuits)
    if groups:
        texts = [each if isinstance(each, str) else step_ranges(each).replace(",", "+") for each in groups]
        members = {text: positions(names, text.split("+")) for text in texts}
    analyse = partial(
        _of_block,
        rate_hz=recording.rate_hz,
        delays_s=signals.delays_s,
        names=tuple(names),
        drives=drives,
        groups=members,
        bench=is_bench(recording),
    )
    found = over_blocks(signals, analyse, scope, workers, progress, cost=0.1)
    steps = []
    for position, blocks in found.items():
        if not isinstance(blocks, Failure):
            mean = _mean(blocks)
            errors = {name: _mean_error(mean, pairs) for name, pairs in replicas.items()}
            steps.append(StepSynchrony(**place(recording, position), **vars(mean), replica_errors_v=errors))
    control, *others = Sweep(steps).controls
    loops = {
        name: hysteresis(control.values, [getattr(step, name) for step in steps])
        for name in QUANTITIES
        if len(names) > 1
    }
    return SynchronyStudy(
        **about(circuits, found),
        failures=failed_steps(found),
        steps=steps,
        groups=members,
        drives=signals.channels[len(names) :],
        hysteresis={name: loop for name, loop in loops.items() if loop and not others},
        failed_steps={k: each.message for k, each in found.items() if isinstance(each, Failure)},
    )


def hysteresis_sentence(study: SynchronyStudy) -> str | None:
    if not (loop := study.hysteresis.get("order_parameter")):
        return None
    control = Sweep(study.steps).control
    repeats = np.diff([step.order_parameter for step in study.steps])[np.diff(control.values) == 0]
    chance = (
        f"Repeats of one step differ by up to {np.abs(repeats).max():.2g}."
        if len(repeats)
        else "Sweep with repeats to see how much of that is chance."
    )
    return (
        f"Going down, the order parameter differs from its value going up by {loop.widest_gap:+.2g} at most, "
        f"at {control.name} {number(loop.widest_at)}. The area of the loop is {loop.area:.2g}. {chance}"
    )


def _layers(recording: Recording) -> tuple[dict[str, list[int]], dict[str, list[Link]]]:
    """The connected parts of a wiring's layers, and the pairs of each layer that is one to one."""
    wiring = Wiring(recording.wiring or ())
    groups: dict[str, list[int]] = {}
    replicas: dict[str, list[Link]] = {}
    for name in wiring.layers if len(wiring.layers) > 1 else ():
        import networkx

        links = list(wiring.layer(name))
        if max(Counter(node for link in links for node in link).values()) == 1:
            replicas[f"between replicas ({name})"] = links
            continue
        for part in sorted(map(sorted, networkx.connected_components(networkx.Graph(links)))):
            groups[f"circuits {step_ranges(part).replace(',', '+')}"] = part
    return groups, replicas


def _errors(step: StepSynchrony) -> dict[str, float]:
    return {name: group.error_v for name, group in step.groups.items()} | step.replica_errors_v


def _drive_locking(step: StepSynchrony) -> Array:
    mean: Array = np.delete(step.drive_locking, list(step.left_out), axis=1).mean(axis=1)
    return mean


def _mean_error(step: Synchrony, pairs: Sequence[Link]) -> float:
    return fmean([step.errors_v[pair] for pair in pairs if step.left_out.keys().isdisjoint(pair)] or [np.nan])


def _of_block(x: Volts, **settings: Any) -> tuple[int, Synchrony]:
    return len(x), measures.synchrony(x, **settings)


def _mean(blocks: Sequence[tuple[int, Synchrony]]) -> Synchrony:
    """A channel that any block leaves out counts as left out: its zeros would bias the pairs' means."""
    samples, results = zip(*blocks, strict=True)
    weights = np.divide(samples, sum(samples)).tolist()

    def averaged(parts: Sequence[object], kind: type) -> dict[str, Any]:
        names = [each.name for each in fields(kind) if each.name not in ("groups", "left_out")]
        return {n: sum(w * getattr(part, n) for w, part in zip(weights, parts, strict=True)) for n in names}

    return Synchrony(
        **averaged(results, Synchrony),
        groups={
            name: GroupSynchrony(**averaged([each.groups[name] for each in results], GroupSynchrony))
            for name in results[0].groups
        },
        left_out={k: why for each in results for k, why in each.left_out.items()},
    )
