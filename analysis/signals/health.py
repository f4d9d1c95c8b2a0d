"""Is each circuit's signal fit to analyse? A verdict for each, with its evidence and remedy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.signals.measurements import (
    Likeness,
    Rows,
    Spectra,
    flat_top_share,
    likenesses,
    mirrors_previous,
    repetition,
)
from analysis.signals.sampling import Array, as_samples_by_channels, channel_names

Status = Literal["ok", "advice", "fault"]

POTENTIOMETER_LIMIT_V = 5.0
"""The X9C104's working range at its terminals, either side of ground."""
_FEWEST_SAMPLES = 256
_SILENT_V = 0.05
_REPEATS_WITHIN = 0.05


@dataclass(frozen=True)
class Finding:
    """One thing that is amiss. `kind` is one word for programs, such as "dead" or "hum"."""

    kind: str
    status: Status
    evidence: str
    remedy: str = ""
    """Empty where `evidence` holds it."""

    def __str__(self) -> str:
        return f"{self.evidence} {self.remedy}".rstrip()


@dataclass(frozen=True, kw_only=True, slots=True)
class CircuitHealth:
    """One channel's verdict. Its figures are in volts, or in whatever unit the signal came in."""

    name: str
    status: Status
    findings: tuple[Finding, ...]
    frequency_hz: float | None
    """None where there is no oscillation to measure."""
    amplitude_v: float
    """Half of the distance from the lowest sample to the highest."""
    rms_v: float
    mean_v: float


@dataclass(frozen=True, kw_only=True)
class Health:
    """The verdict on each channel, and the worst of them."""

    status: Status
    circuits: tuple[CircuitHealth, ...]

    def summary(self) -> str:
        """One line that names the channels with findings, faults first."""
        named = [
            f"{circuit.name}: {finding.kind}" + " (advice)" * (status == "advice")
            for status in ("fault", "advice")
            for circuit in self.circuits
            for finding in circuit.findings
            if finding.status == status
        ]
        return "; ".join(named) or "All signals are healthy."


def worst(statuses: Sequence[Status]) -> Status:
    return "fault" if "fault" in statuses else "advice" if "advice" in statuses else "ok"


def health(
    x: ArrayLike,
    rate_hz: float,
    *,
    range_v: float | None = None,
    names: Sequence[str] | None = None,
    uncoupled: bool = False,
    speeds: Sequence[float] | None = None,
    thorough: bool = True,
) -> Health:
    """Judge each channel of `x` (samples x channels, in the order in which the card scans them).

    Giving the card's `range_v` says that these are the volts of like circuits on a bench. Without it, units
    are unknown and channels may differ by design, so a channel that is merely unlike the others earns advice
    at most. `uncoupled` says that the coupling is off, so that it cannot excuse a limit cycle or a twin.
    `speeds` says how many times as fast as the usual circuit each one is meant to run. Unless
    `thorough`, only dead, copied and clipped channels are looked for.
    """
    for name, value in (("rate_hz", rate_hz), ("range_v", range_v)):
        if value is not None and not (math.isfinite(value) and value > 0):
            raise AnalysisError(f"{name} must be above 0, not {value}.")
    values = as_samples_by_channels(x, min_channels=1).T
    exam = _Examination(values, rate_hz, range_v, channel_names(names, len(values)), uncoupled, speeds)
    circuits = tuple(exam.circuit(k, thorough) for k in range(len(values)))
    return Health(status=worst([circuit.status for circuit in circuits]), circuits=circuits)


class _Examination:
    """The evidence on all channels, and the rules that read it."""

    def __init__(
        self,
        values: Array,
        rate_hz: float,
        range_v: float | None,
        names: list[str],
        uncoupled: bool,
        speeds: Sequence[float] | None,
    ) -> None:
        self.rate_hz, self.range_v, self.names, self.uncoupled = rate_hz, range_v, names, uncoupled
        self.speeds = np.ones(len(values)) if speeds is None else np.asarray(speeds, float)
        self.on_bench = range_v is not None
        self.unit = " V" * self.on_bench
        self.low, self.high, self.mean, self.rms = np.empty((4, len(values)))
        self.rows: Rows = np.empty(values.shape, np.float32)
        for k, row in enumerate(map(np.array, values)):
            self.low[k], self.high[k], self.mean[k] = row.min(), row.max(), row.mean()
            row -= self.mean[k]
            self.rms[k] = np.sqrt(np.mean(row**2)) * (self.high[k] > self.low[k])
            self.rows[k] = row / (self.rms[k] or np.inf)
        self.short = values.shape[1] < _FEWEST_SAMPLES
        self.silent = self.rms <= _SILENT_V * self.on_bench
        if self.short:
            return
        self.spectra = spectra = Spectra(self.rows, rate_hz)
        self.only_noise = spectra.is_noise()
        self.frequency_hz, self.peak_share = spectra.main_peak()
        self.alive = ~self.silent & ~self.only_noise
        self.usual_rms, self.usual_hz = (
            float(np.median(each[self.alive])) if self.alive.any() else 0.0
            for each in (self.rms, self.frequency_hz)
        )
        self.likenesses = likenesses(spectra, self.usual_hz)

    @cached_property
    def hum(self) -> tuple[Array, Array]:
        return self.spectra.hum()

    def circuit(self, k: int, thorough: bool) -> CircuitHealth:
        lifeless = self._lifeless(k)
        findings = (lifeless,) if lifeless else tuple(self._findings(k, thorough))
        return CircuitHealth(
            name=self.names[k],
            status=worst([finding.status for finding in findings]),
            findings=findings,
            frequency_hz=None if lifeless or self.short else float(self.frequency_hz[k]),
            amplitude_v=float(self.high[k] - self.low[k]) / 2,
            rms_v=float(self.rms[k]),
            mean_v=float(self.mean[k]),
        )

    def _lifeless(self, k: int) -> Finding | None:
        level = f"{self.rms[k]:.2g}{self.unit} rms about {self.mean[k]:.3g}{self.unit}"
        if self.range_v and abs(self.mean[k]) > max(0.8 * min(self.range_v, 10), 3 * self.rms[k]):
            return Finding(
                "rail",
                "fault",
                f"At a rail: {level}.",
                "Check both supply rails and the op-amps of this circuit, and lower the coupling.",
            )
        remedy = "Check this circuit's power, its op-amps and its lead to the card."
        if self.silent[k]:
            return Finding("dead", "fault", f"Dead: {level}.", remedy)
        if self.short:
            return None
        faint = self.rms[k] < 0.15 * self.usual_rms
        if self.only_noise[k]:
            status: Status = "fault" if faint or self.on_bench else "advice"
            return Finding("dead", status, f"No oscillation, only white noise: {level}.", remedy)
        if faint and self.on_bench:
            return Finding("dead", "fault", f"Dead: {level}, against {self.usual_rms:.2g} V rms.", remedy)
        return None

    def _findings(self, k: int, thorough: bool) -> Iterator[Finding]:
        if self.short:
            yield from self._limits(k)
            samples = self.rows.shape[1]
            yield Finding(
                "short", "advice", f"{samples} samples show only levels.", f"Take {_FEWEST_SAMPLES} or more."
            )
        elif copy := self._copy(k):
            # Whatever else is wrong with this signal belongs to its source.
            yield copy
        else:
            yield from self._limits(k)
            for rule in (self._hum, self._unlike_the_others, self._rhythm) if thorough else ():
                yield from rule(k)

    def _limits(self, k: int) -> Iterator[Finding]:
        peak = max(-self.low[k], self.high[k])
        if self.range_v and peak >= self.range_v:
            yield Finding(
                "clipped",
                "fault",
                f"Clipped by the card: it reaches {peak:.3g} V in a range of ±{self.range_v:g} V.",
                "Choose a wider range, or lower the coupling if the circuit has run away.",
            )
        elif not self.short:
            tops = [
                (flat_top_share(self.rows[k]), self.high[k]),
                (flat_top_share(-self.rows[k]), self.low[k]),
            ]
            # A signal that rests at one level between spikes, as z does, is not clipped there.
            flat = [
                (share, level) for share, level in tops if share > 0 and (share < 0.5 or min(tops)[0] > 0)
            ]
            if flat:
                yield Finding(
                    "clipped",
                    "fault",
                    f"Clipped: {sum(share for share, _ in flat):.1%} of the samples lie flat near "
                    + " and ".join(f"{level:.3g}{self.unit}" for _, level in flat)
                    + ".",
                    "Check this circuit's supply rails and its output stage, and the input range.",
                )
        if self.on_bench and peak > 0.9 * POTENTIOMETER_LIMIT_V:
            yield Finding(
                "potentiometer-limit",
                "fault" if peak > POTENTIOMETER_LIMIT_V else "advice",
                f"It reaches {peak:.2f} V, and an X9C104 works within ±{POTENTIOMETER_LIMIT_V:g} V.",
                "Lower the circuit's amplitude, or divide the signal ahead of the potentiometer.",
            )

    def _hum(self, k: int) -> Iterator[Finding]:
        share, line_hz = (each[k] for each in self.hum)
        # A slow system's own rhythm and its harmonics can fall on a mains frequency.
        if share > 0.01 and self.usual_hz > 2.5 * line_hz:
            yield Finding(
                "hum",
                "fault" if share > 0.03 else "advice",
                f"Mains hum: {share * self.rms[k]:.2g}{self.unit} rms at {line_hz:g} Hz, "
                f"{share:.1%} of the signal.",
                "Check the lead's shield, and join the bench's ground to the card's at one point only.",
            )

    def _unlike_the_others(self, k: int) -> Iterator[Finding]:
        if self.alive.sum() < 3 or self.usual_hz == 0:
            return
        meant_hz = self.speeds * np.median((self.frequency_hz / self.speeds)[self.alive])
        off = self.frequency_hz[k] / meant_hz[k] - 1
        scatter = np.median(abs(self.frequency_hz / meant_hz - 1)[self.alive])
        # A train of spikes, such as z, has many peaks, and any of them can be the strongest.
        if abs(off) > max(0.05, 6 * scatter) and np.median(self.peak_share[self.alive]) > 0.4:
            yield Finding(
                "frequency",
                "fault" if self.on_bench and abs(off) > 0.1 else "advice",
                f"Off in frequency: {self.frequency_hz[k]:.4g} Hz, {off:+.0%} from the others' "
                f"{meant_hz[k]:.4g} Hz.",
                "Check this circuit's capacitors and the resistors of its integrators.",
            )
        if not 0.4 < self.rms[k] / self.usual_rms < 2.5:
            yield Finding(
                "amplitude",
                "fault" if self.on_bench else "advice",
                f"Off in amplitude: {self.rms[k]:.2g}{self.unit} rms "
                f"against the others' {self.usual_rms:.2g}.",
                "Check that this circuit oscillates by itself, and its probe's attenuation.",
            )

    def _rhythm(self, k: int) -> Iterator[Finding]:
        row, frequency_hz = self.rows[k], self.frequency_hz[k]
        if frequency_hz == 0:
            return
        per_cycle = self.rate_hz / frequency_hz
        if per_cycle < 8:
            yield Finding(
                "undersampled",
                "fault" if per_cycle < 4 else "advice",
                f"Undersampled: {per_cycle:.1f} samples a cycle at {frequency_hz:.4g} Hz, "
                "which may be an alias.",
                f"Sample at {15 * frequency_hz:.0f} S/s or more.",
            )
        block = max(64, int(20 * per_cycle))
        if len(row) >= 4 * block:
            spreads = row[: len(row) // block * block].reshape(-1, block).std(axis=1)
            if quiet := int((spreads < 0.05).sum()):
                yield Finding(
                    "dropout",
                    "fault" if self.on_bench else "advice",
                    f"It falls silent for {quiet * block / self.rate_hz:.2g} s of the record.",
                    "Look for a loose lead or a bad joint.",
                )
        repeat = repetition(row, per_cycle)
        if repeat and repeat[1] < _REPEATS_WITHIN:
            yield self._periodic(*repeat)

    def _periodic(self, period: int, miss: float) -> Finding:
        cycles = "every cycle" if period == 1 else f"every {period} cycles"
        evidence = f"Periodic rather than chaotic: it repeats {cycles} within {miss:.1%} of its rms."
        # Periods 1, 2 and 4 lie before the onset of chaos. The others are narrow windows inside it, into
        # which the tolerance of good parts puts some circuits.
        if self.uncoupled and period in (1, 2, 4):
            remedy = "Check its diode, the gain of its y stage, and that none of its op-amps saturates."
            return Finding("periodic", "fault", evidence, remedy)
        cause = "Part tolerance" if self.uncoupled else "Part tolerance or the coupling"
        return Finding(
            "periodic", "advice", evidence, f"{cause} can do this. Trim the gain of its y stage by about 1 %."
        )

    def _copy(self, k: int) -> Finding | None:
        likeness, count = self.likenesses[k], len(self.names)
        if likeness is None or not self._is_twin(likeness) or not self.alive[likeness.partner]:
            return None
        j = likeness.partner
        # The copy is the later one: an open input keeps the charge of the one before it, round the scan.
        wraps = count > 2 and {j, k} == {0, count - 1}
        if (k > j) == wraps:
            return None
        rest = [each for i, each in enumerate(self.likenesses) if i not in (j, k) and self.alive[i]]
        usual = np.median([each.unexplained if each else 1.0 for each in rest]) if rest else 0.0
        if not self.uncoupled and likeness.unexplained > usual / 8:
            return None
        certain = self.uncoupled or likeness.unexplained < 1e-4 or mirrors_previous(self.rows, k)
        return Finding(
            "copy",
            "fault" if certain else "advice",
            f"A copy of {self.names[j]}: they differ by only {likeness.unexplained:.2%}, with no dynamics "
            "in the difference.",
            "Check that this input's lead is attached, and to its own circuit."
            + " Very strong coupling does the same, so look again with none." * (not certain),
        )

    def _is_twin(self, likeness: Likeness) -> bool:
        return likeness.unexplained < (0.01 if self.uncoupled else 1e-4) or (
            likeness.unexplained < 0.05 and likeness.resonance < 1.8
        )
