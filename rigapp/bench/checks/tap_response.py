"""Does each circuit's coupling follow the tap? That is the only read-back that an X9C104 has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.signals.health import Finding
from analysis.signals.sampling import Array
from drivers.potentiometers import TOP_TAP

ASTRAY_TAPS = 10
"""A tap counts as verified where the measurement would have shown a wiper that far from it."""

# What a sound potentiometer may be off by: the datasheet's linearity, the share that the card's gains and the
# coupler's resistors add, and some standard errors of the fit.
_LINEARITY_TAPS = 1
_GAIN_SHARE = 0.035
_STANDARD_ERRORS = 2.5
# Two readings at one tap share all of that but the fit's noise.
_RETURN_TAPS = 0.35
_RETURN_ERRORS = 2.5
_LINES = "its U/D, INC and CS connections and its 5 V"

Verdict = Literal["follows", "stuck", "reversed", "slips", "astray", "cannot verify"]


@dataclass(frozen=True, kw_only=True)
class TapResponse:
    """One circuit's potentiometer, as its links show it."""

    verdict: Verdict
    evidence: str
    verified_to_tap: int | None = None
    strengths: tuple[float | None, ...] = ()
    """The mean strength in 1/s of the links into the circuit, for a weight of 1, at each tap read."""
    errors: tuple[float | None, ...] = ()
    """The standard error of each."""
    trusted: tuple[bool, ...] = ()
    """False where the circuits were so near synchrony that a strength can lie far outside its error."""

    def finding(self) -> Finding | None:
        remedy = {
            "stuck": f"Check {_LINES}, or replace the chip.",
            "reversed": "Exchange the two ends of this potentiometer.",
            "slips": f"It misses or gains pulses. Check {_LINES}, and shorten or shield the INC line.",
            "astray": f"Check {_LINES}, and its coupler. If the difference is meant, run rigapp calibrate.",
        }.get(self.verdict)
        return Finding("potentiometer", "fault", self.evidence, remedy) if remedy else None


def unverified(why: str) -> TapResponse:
    return TapResponse(verdict="cannot verify", evidence=why)


class Curve:
    """One circuit's strength at the taps where the fit measured it, against its `law`: K at every tap.

    A strength that is not `firm` can confirm a tap, but cannot show a wiper astray.
    """

    def __init__(
        self, taps: Sequence[int], strengths: Array, errors: Array, firm: NDArray[np.bool_], law: Array
    ) -> None:
        self._every, self._trusted = (strengths, errors), tuple(firm.tolist())
        seen = np.isfinite(strengths) & (errors > 0)
        self.taps, self.strengths, self.errors = np.array(taps)[seen], strengths[seen], errors[seen]
        self.firm, self.law = firm[seen], law
        self.slope, self.slope_error = 0.0, np.inf
        # A bank that stands still at a strong coupling has no firm step, and must be found all the same.
        used = self.firm | (len(set(law[self.taps[self.firm]])) < 3)
        levels, strengths = law[self.taps[used]], self.strengths[used]
        if len(set(levels)) >= 3:
            # The floor keeps the very exact first taps from deciding the slope alone.
            spread = np.hypot(self.errors[used], 0.01 * abs(strengths).max())
            line, covariance = np.polyfit(levels, strengths, 1, w=1 / spread, cov="unscaled")
            self.slope, self.slope_error = float(line[0]), float(np.sqrt(covariance[0, 0]))

    @property
    def direction(self) -> int:
        """1 where the strength clearly moves with the law, -1 where against it, and otherwise 0."""
        if abs(self.slope) <= 5 * self.slope_error:
            return 0
        travel = abs(self.slope) * np.ptp(self.law[self.taps])
        return int(np.sign(self.slope)) if travel > 0.15 * abs(self.strengths).max() else 0

    def judge(self, scale: float | None) -> TapResponse:
        """`scale` is the strength that the bench's other circuits have at K = 1, if any of them moves."""
        verdict, evidence, verified = self._verdict(scale)
        strengths, errors = (tuple(float(v) if np.isfinite(v) else None for v in row) for row in self._every)
        return TapResponse(
            verdict=verdict,
            evidence=evidence,
            verified_to_tap=verified,
            strengths=strengths,
            errors=errors,
            trusted=self._trusted,
        )

    def _verdict(self, scale: float | None) -> tuple[Verdict, str, int | None]:
        if not np.isfinite(self.slope_error):
            return "cannot verify", "The fit measures its links at fewer than three taps.", None
        low, high = self.taps.argmin(), self.taps.argmax()
        ends = " and ".join(f"{self.strengths[k]:.0f}/s at tap {self.taps[k]}" for k in (low, high))
        if self.direction < 0:
            return "reversed", f"Its coupling runs against the tap: {ends}.", None
        # With nothing else to go by, a flat curve is stuck only if it would have shown half of its own level.
        expected_slope = scale or abs(self.strengths).mean() / np.ptp(self.law[self.taps])
        if self.direction == 0 and expected_slope - abs(self.slope) > 10 * self.slope_error:
            at = f", as at tap {self._tap_of(np.median(self.strengths), scale)}" if scale else ""
            return "stuck", f"Its potentiometer is stuck{at}: the coupling is {ends}.", None
        if scale is None or self.direction == 0:
            return "cannot verify", f"Its links are too faint to measure: {ends}.", None
        if slip := self._slip(scale):
            return "slips", slip, None

        expected = scale * self.law
        near = expected[np.clip(self.taps + np.c_[[-_LINEARITY_TAPS, _LINEARITY_TAPS]], 0, TOP_TAP)]
        slack = _GAIN_SHARE * expected[self.taps] + _STANDARD_ERRORS * self.errors
        least, most = near.min(axis=0) - slack, near.max(axis=0) + slack
        excess = np.maximum(least - self.strengths, self.strengths - most)
        if (excess * self.firm).max() > 0:
            k = (excess * self.firm).argmax()
            return (
                "astray",
                f"Its potentiometer is astray: set to tap {self.taps[k]}, it couples as at tap "
                f"{self._tap_of(self.strengths[k], scale)}, with {self.strengths[k]:.0f}/s in place of "
                f"{expected[self.taps[k]]:.0f}/s.",
                None,
            )
        alike = (least[:, None] <= expected) & (expected <= most[:, None])
        far = abs(np.arange(TOP_TAP + 1) - self.taps[:, None]) >= ASTRAY_TAPS
        verified = int(self.taps[(excess <= 0) & ~(alike & far).any(axis=1)].max(initial=0))
        if verified < ASTRAY_TAPS / 2:
            return "cannot verify", f"Its links are measured too roughly to tell {ASTRAY_TAPS} taps.", None
        return "follows", f"Its coupling follows the tap up to {verified}.", verified

    def _slip(self, scale: float) -> str | None:
        """Describe the clearest difference between two readings at one tap, if one is beyond doubt."""
        tap_size = scale * abs(np.gradient(self.law))[self.taps]
        allowed = _RETURN_TAPS * tap_size + _RETURN_ERRORS * np.hypot.outer(self.errors, self.errors)
        same = np.triu(np.equal.outer(self.taps, self.taps)) & np.outer(self.firm, self.firm)
        excess = same * abs(np.subtract.outer(self.strengths, self.strengths)) / allowed
        if excess.max() <= 1:
            return None
        first, later = divmod(int(excess.argmax()), len(excess))
        return (
            f"Its potentiometer slips: set to tap {self.taps[first]}, it couples as at tap "
            f"{self._tap_of(self.strengths[first], scale)} once, and as at tap "
            f"{self._tap_of(self.strengths[later], scale)} on coming back."
        )

    def _tap_of(self, strength: float, scale: float) -> str:
        tap = int(abs(scale * self.law - strength).argmin())
        return f"{tap} or beyond" if strength > 1.02 * scale * self.law.max() else str(tap)


def common_scale(curves: Sequence[Curve]) -> float | None:
    """The strength in 1/s at K = 1 of the usual circuit. None where no circuit's coupling follows the tap."""
    slopes = [curve.slope for curve in curves if curve.direction > 0]
    # Missed pulses only ever lower a slope, so of two the higher is the sound one.
    return float(np.quantile(slopes, 0.5, method="higher")) if slopes else None
