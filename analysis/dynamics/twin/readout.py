"""Which channel reads which circuit, and whether it is x or y, filtered or inverted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np

from analysis.dynamics.twin.estimation import Estimate, first_estimate, fit_alone
from analysis.dynamics.twin.leads import Leads
from analysis.errors import AnalysisError
from analysis.models.circuit import Variable
from analysis.signals.interference import mains_lines, mend_glitches, wander
from analysis.signals.observables import main_frequencies_hz
from analysis.signals.sampling import Array

Channel = tuple[Variable, int]
"""What a channel records: a variable, and a circuit counted from 0."""

TRIAL_CYCLES = 100
_TRIAL_CIRCUITS = 2
_TRIAL_STEPS = 10
_FILTER_GAIN = 0.9
"""A filter must cut the squared error to this share, since one with a high corner imitates none."""
_JUNCTION_GAIN = 0.99
"""The same for Shockley's diode, whose shape shows only where links do not swamp it."""
_FEWEST_CYCLES = 100
_FEWEST_SAMPLES_A_CYCLE = 6
"""With fewer, most of the diode's spikes fall between two samples."""
_ENOUGH_SAMPLES_A_CYCLE = 25
_MOST_SAMPLES = 250_000
"""After thinning. Past this, the errors are far below the drift of a real bench."""


@dataclass(frozen=True, kw_only=True)
class Readout:
    """How the circuits were recorded."""

    variables: tuple[Variable, ...]
    filtered: bool
    inverted: bool
    junction: bool = False
    """Whether the diode follows Shockley's law. A twin's never does, since the simulator's does not."""

    def first_estimate(self, leads: Leads) -> Estimate:
        return first_estimate(
            leads, filtered=self.filtered, junction=self.junction, sign=-1.0 if self.inverted else 1.0
        )


def checked_channels(channels: Sequence[Channel] | None, count: int) -> Sequence[Channel]:
    """Where nothing is said, each channel is a circuit of its own."""
    if channels is not None and len(channels) != count:
        raise AnalysisError(f"channels has {len(channels)} entries for {count} channels. Give one for each.")
    return [("x", k) for k in range(count)] if channels is None else channels


def circuit_channels(channels: Sequence[Channel]) -> list[list[int]]:
    """Return each circuit's channels, in the order x, y, z."""
    circuits = sorted({circuit for _, circuit in channels})
    grouped = [sorted((v, k) for k, (v, c) in enumerate(channels) if c == circuit) for circuit in circuits]
    for circuit, group in zip(circuits, grouped, strict=True):
        if len({variable for variable, _ in group}) < len(group):
            raise AnalysisError(
                f"Circuit {circuit + 1} has channels for {', '.join(variable for variable, _ in group)}. "
                "Give no variable twice."
            )
    return [[k for _, k in group] for group in grouped]


def circuit_leads(x: Array, rate_hz: float, delays_s: Array, channels: Sequence[Channel]) -> list[Leads]:
    """Sort the channels by circuit, clean them, thin out needless samples and cut a long record."""
    groups = circuit_channels(channels)
    if any(channels[group[0]][0] == "z" for group in groups):
        raise AnalysisError("z alone is mostly zero, and does not show a circuit. Record its x or its y.")
    frequencies_hz = main_frequencies_hz(x[:, [group[0] for group in groups]], rate_hz)
    typical_hz = float(np.median(frequencies_hz))
    if (cycles := typical_hz * len(x) / rate_hz) < _FEWEST_CYCLES:
        raise AnalysisError(f"The signals hold {cycles:.0f} cycles. Record at least {_FEWEST_CYCLES}.")
    if rate_hz / typical_hz < _FEWEST_SAMPLES_A_CYCLE:
        raise AnalysisError(
            f"The signals have {rate_hz / typical_hz:.1f} samples a cycle, too few to show a diode's spikes. "
            f"Record at {_FEWEST_SAMPLES_A_CYCLE * typical_hz:.3g} S/s or more."
        )
    stride = max(1, int(rate_hz / typical_hz / _ENOUGH_SAMPLES_A_CYCLE))
    kept = slice(0, _MOST_SAMPLES * stride, stride)
    readings = x[kept].copy()
    pickups = np.zeros((*readings.shape, 2))
    ghosts, removed = pickups[..., 0], pickups[..., 1]
    for series, slow, (variable, _) in zip(readings.T, removed.T, channels, strict=True):
        # The spikes of z would pass for glitches.
        if variable != "z":
            mend_glitches(series)
        slow += mains_lines(series, rate_hz / stride, typical_hz)
        slow += wander(series - slow - series.mean(), rate_hz / stride, typical_hz)
        series -= slow
    scan = np.argsort(delays_s, kind="stable")
    ghosts[:, scan[1:]] = readings[:, scan[:-1]]
    # The channel before a lone one is itself, whose past would pass for dynamics.
    ghosts[:, scan[0]] = np.roll(x[:, scan[-1]], 1)[kept] if len(groups) > 1 else 0
    leads = []
    for group, frequency_hz in zip(groups, frequencies_hz, strict=True):
        in_turn = sorted(group, key=lambda k: delays_s[k])
        leads.append(
            Leads(
                variables=tuple(channels[k][0] for k in in_turn),
                readings=np.ascontiguousarray(readings[:, in_turn]),
                pickups=np.ascontiguousarray(pickups[:, in_turn] - pickups[:, in_turn].mean(axis=0)),
                delays_s=delays_s[in_turn],
                columns=np.array(in_turn),
                rate_hz=rate_hz / stride,
                omega=2 * np.pi * float(np.clip(frequency_hz, typical_hz / 3, 3 * typical_hz)),
            )
        )
    return leads


def trial_stretch(leads: Leads) -> Leads:
    return leads.cut(slice(0, round(TRIAL_CYCLES * leads.cycle)))


def identify(circuits: list[Leads], *, any_diode: bool) -> tuple[Readout, list[Leads]]:
    """Fit the start of a few circuits each way that they may have been read, and take the best.

    Where the channels are said to hold different variables, that is believed.
    """
    stated = tuple(sorted({variable for leads in circuits for variable in leads.variables}))
    # Circuits of middling height are the least likely to be dead or at their rails.
    heights = np.array([trial_stretch(leads).readings.std() for leads in circuits])
    tried = np.argsort(abs(heights - np.median(heights)))[:_TRIAL_CIRCUITS]

    def read(readout: Readout) -> list[Leads]:
        return circuits if len(stated) > 1 else [replace(c, variables=readout.variables) for c in circuits]

    @cache
    def misfit(readout: Readout) -> float:
        starts = [trial_stretch(read(readout)[i]) for i in tried]
        squares = [fit_alone(readout.first_estimate(leads), leads, _TRIAL_STEPS)[1] for leads in starts]
        handicap = _FILTER_GAIN**readout.filtered * _JUNCTION_GAIN**readout.junction
        return float(np.log(squares).mean() - np.log(handicap))

    best = Readout(variables=stated, filtered=False, inverted=False)
    if len(stated) == 1:
        variables_alone: tuple[Variable, ...] = ("x", "y")
        ways = product(variables_alone, (False, True), (False, True))
        best = min((Readout(variables=(v,), filtered=f, inverted=i) for v, f, i in ways), key=misfit)
    if any_diode:
        best = min(best, replace(best, junction=True), key=misfit)
    return best, read(best)
