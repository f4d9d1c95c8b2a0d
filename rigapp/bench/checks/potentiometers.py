"""Which potentiometers a survey can see, and what it says of each and of the bank as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.models.wiring import Link
from analysis.signals.health import Finding
from analysis.signals.sampling import Array
from rigapp.bench.checks.survey import Survey
from rigapp.bench.checks.tap_response import (
    STRENGTH_PER_COUPLING,
    Curve,
    TapResponse,
    common_scale,
    unverified,
)

_SCALE_TOLERANCE = 0.1


@dataclass(frozen=True, kw_only=True)
class BankResponse:
    responses: list[TapResponse]
    findings: list[Finding]
    """What concerns all potentiometers at once."""


def near_spoilt(found: Survey, wiring: Sequence[Link] | None) -> set[int]:
    """The circuits that a faulty one may drive. The fit blames their other links for what it cannot see."""
    if wiring is None:
        return set(range(len(found.circuits))) if found.spoilt else set()
    return {end for link in wiring if set(link) & set(found.spoilt) for end in link}


def judge_bank(found: Survey, wiring: Sequence[Link] | None, laws: Array) -> BankResponse:
    """`laws` (circuits x taps) is the K that each circuit should have."""
    network, firm, hidden = found.network, np.array(found.firm), near_spoilt(found, wiring)
    curves: dict[int, Curve] = {}
    blind: dict[int, str] = {}
    for k, law in enumerate(laws):
        if k in found.spoilt:
            blind[k] = "Its signal has a fault."
        elif k in hidden:
            blind[k] = "It may be driven by a circuit whose signal has a fault."
        elif k in found.in_triangles:
            blind[k] = "It has three-body coupling, which hides the strength of its links."
        elif network is None or network.verdict != "ok":
            blind[k] = "The wiring was not found."
        elif network.measured_coupling is None or network.measured_coupling_errors is None:
            blind[k] = "The circuit's equation does not fit these signals, so no coupling was measured."
        elif not any(k in link for link in network.links):
            blind[k] = "It has no link."
        else:
            strengths, errors = network.measured_coupling[:, k], network.measured_coupling_errors[:, k]
            curves[k] = Curve(found.taps, strengths, errors, firm, law)
    scale = common_scale(list(curves.values()))
    responses = [curves[k].judge(scale) if k in curves else unverified(blind[k]) for k in range(len(laws))]
    finding = _common_cause([responses[k] for k in curves]) or _off_scale(scale)
    return BankResponse(responses=responses, findings=[finding] if finding else [])


def _common_cause(seen: list[TapResponse]) -> Finding | None:
    causes = {
        "stuck": (
            "stand still",
            "Check the lines under [potentiometers] in the rig file, that CS is low, and the chips' 5 V.",
        ),
        "reversed": ("run against the tap", "Change potentiometers.inverted in the rig file."),
        "slips": ("slip", "Look for noise or slow edges on the INC line that they share."),
        "astray": (
            "are off the rig's law of coupling",
            "Correct [coupling] in the rig file, or measure the law with rigapp calibrate.",
        ),
    }
    for verdict, (what, remedy) in causes.items():
        count = sum(response.verdict == verdict for response in seen)
        if count > max(1, len(seen) / 2):
            return Finding(
                "potentiometers", "fault", f"{count} of {len(seen)} potentiometers {what}.", remedy
            )
    return None


def _off_scale(scale: float | None) -> Finding | None:
    if scale is None or np.isclose(scale, STRENGTH_PER_COUPLING, rtol=_SCALE_TOLERANCE):
        return None
    return Finding(
        "coupling-scale",
        "advice",
        f"The links are {scale / STRENGTH_PER_COUPLING:.2f} times as strong as the rig's K says.",
        "Correct [coupling] in the rig file, or run rigapp calibrate --source fit.",
    )
