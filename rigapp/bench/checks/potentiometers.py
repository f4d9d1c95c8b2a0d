"""Check a bank that sets a coupling: each potentiometer that the fits can see, and the links that it sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.links.wiring_check import WiringCheck, check_wiring
from analysis.models.wiring import Link, Wiring, adjacency
from analysis.signals.health import Finding
from analysis.signals.sampling import Array, Progress
from rigapp.bench.checks.tap_fits import TapFits, fit_taps
from rigapp.bench.checks.tap_response import (
    Curve,
    TapResponse,
    common_scale,
    unverified,
)
from rigapp.bench.connection import Bench
from rigapp.model.calibration import circuit_laws
from rigapp.model.plan import Plan
from rigapp.storage.calibration_file import calibration_of

# A wiper that has missed pulses on the way to the top and back shows at a low tap, where the fit is good to a
# fraction of a tap. Its misses up and down can cancel by chance, so it travels three times.
_TAPS = (0, 2, 5, 12, 24, 40, 60, 99, 5, 5, 5)
_CYCLES = 800
CHECK_PLAN = Plan(taps=_TAPS, cycles=_CYCLES)

_SCALE_TOLERANCE = 0.1


@dataclass(frozen=True, kw_only=True)
class BankCheck:
    fits: TapFits
    responses: list[TapResponse]
    links: list[Link] | None
    wiring: WiringCheck | None
    findings: list[Finding]
    """What concerns the wiring, or all potentiometers at once."""
    unverified: list[str]


def check_bank(bench: Bench, bank: str, progress: Progress) -> BankCheck:
    rig = bench.rig
    calibration = calibration_of(rig.coupling.calibration, simulated=bench.facts.simulated)
    laws = np.array(circuit_laws(calibration, bank, bench.controls[bank].law or (), rig.circuit_names))
    found = fit_taps(bench, bank, _TAPS, _CYCLES, progress)
    responses, common = judge_bank(found, laws, rig.circuits.speeds)
    sound = all(each.status != "fault" for each in found.circuits) and not any(r.finding() for r in responses)
    links, wiring, unseen = _wiring(bench, found, sound)
    # The first findings name the channels that were left out, whose faults stand with their circuits.
    findings = [
        Finding("wiring", "fault", text) for text in (wiring.findings[len(found.spoilt) :] if wiring else ())
    ]
    return BankCheck(
        fits=found,
        responses=responses,
        links=links,
        wiring=wiring,
        findings=findings + common,
        unverified=unseen,
    )


def _wiring(
    bench: Bench, found: TapFits, sound: bool
) -> tuple[list[Link] | None, WiringCheck | None, list[str]]:
    """The links found, their comparison with those intended, and what could not be verified."""
    network, intended, names = found.network, found.wiring, bench.rig.circuit_names
    if network is None or network.verdict != "ok":
        why = network.reason if network else "Fewer than two circuits have a signal."
        return None, None, [f"Cannot verify the wiring. {why}"]
    if intended is None:
        return network.links, None, ["Cannot verify the wiring. The rig file gives no wiring.links."]
    near = _near_spoilt(found) | set(found.in_triangles)

    def trusted(pairs: list[Link]) -> list[Link]:
        """Two circuits that one unseen circuit drives look linked, and so do two of a triangle."""
        return [
            pair
            for pair in pairs
            if not set(pair) & set(found.spoilt) and (pair in intended or not set(pair) <= near)
        ]

    network = replace(
        network,
        links=trusted(network.links),
        fixed_pairs=trusted(network.fixed_pairs),
        # Each potentiometer is judged by itself, and more finely.
        warnings=[],
        left_out={k: f"{names[k]} has a fault." for k in found.spoilt},
        # A faulty circuit or potentiometer makes sound links look weak.
        strengths=network.strengths if sound and not near else None,
    )
    spoilt = ", ".join(names[k] for k in found.spoilt)
    unverified = [f"Cannot verify the links of {spoilt}. Mend the faults first."] if spoilt else []
    return (
        network.links,
        check_wiring(network, _as_built(intended, bench.rig.circuits.speeds), names),
        unverified,
    )


def _as_built(wiring: Wiring, speeds: Sequence[float] | None) -> Wiring:
    """The links into a circuit that runs faster are that much stronger."""
    return (
        Wiring(edges=(replace(e, weight=e.weight * speeds[e.target]) for e in wiring.edges))
        if speeds
        else wiring
    )


def _near_spoilt(found: TapFits) -> set[int]:
    """The circuits that a faulty one may drive. The fit blames their other links for what it cannot see."""
    if found.wiring is None:
        return set(range(len(found.circuits))) if found.spoilt else set()
    return {end for link in found.wiring if set(link) & set(found.spoilt) for end in link}


def _link_shares(found: TapFits, speeds: Sequence[float] | None) -> Array:
    """For each circuit, the mean strength that its links should have at one K, where a plain link has 1."""
    count = len(found.circuits)
    linked, weights = adjacency(found.network.links if found.network else [], count), np.ones((count, count))
    if found.wiring:
        weights = np.where(adjacency(found.wiring, count), found.wiring.matrix(count), 1)
    shares: Array = (weights * linked).sum(axis=1) / np.maximum(linked.sum(axis=1), 1) * (speeds or 1)
    return shares


def judge_bank(
    found: TapFits, laws: Array, speeds: Sequence[float] | None
) -> tuple[list[TapResponse], list[Finding]]:
    """Return each potentiometer's response, and what concerns all. `laws` is the K meant, circuits x taps."""
    shares = _link_shares(found, speeds)
    network, firm, hidden = found.network, np.array(found.firm), _near_spoilt(found)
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
        elif shares[k] <= 0:
            blind[k] = "No link of it runs into it."
        else:
            strengths, errors = network.measured_coupling[:, k], network.measured_coupling_errors[:, k]
            curves[k] = Curve(found.taps, strengths / shares[k], errors / shares[k], firm, law)
    scale = common_scale(list(curves.values()))
    responses = [curves[k].judge(scale) if k in curves else unverified(blind[k]) for k in range(len(laws))]
    finding = _common_cause([responses[k] for k in curves]) or _off_scale(scale, found.nominal_scale)
    return responses, [finding] if finding else []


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


def _off_scale(scale: float | None, nominal: float) -> Finding | None:
    if scale is None or np.isclose(scale, nominal, rtol=_SCALE_TOLERANCE):
        return None
    return Finding(
        "coupling-scale",
        "advice",
        f"The links are {scale / nominal:.2f} times as strong as the rig's K says.",
        "Correct [coupling] in the rig file, or run rigapp calibrate --source fit.",
    )
