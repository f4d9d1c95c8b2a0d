"""The circuits on the bench: their parts, their wiring and their state."""

import math
from collections.abc import Sequence
from dataclasses import astuple

import numpy as np
from numpy.typing import ArrayLike

from hardware_sim.integrator import Array, Model, integrate
from hardware_sim.settings import CircuitSettings, Link, Triangle

_LONGEST_STEP_S = 17e-6
_WARM_UP_S = 0.2
# A link's strength in 1/s for a coupling of 1: a1 psi through x, and the 28-circuit rig's figure through y.
STRENGTH_PER_COUPLING = {"x": 10_000.0, "y": 2_000.0}


class Circuits:
    """Running circuits. The public attributes may be changed between calls of `advance`."""

    def __init__(self, settings: CircuitSettings, seed: int | np.random.SeedSequence) -> None:
        self.settings = settings
        self._random = np.random.default_rng(seed)
        nominal = np.array(astuple(settings.parts))[:, None]
        spread = self._random.uniform(-1, 1, (len(nominal), settings.count))
        self.parts = nominal * (1 + settings.tolerance * spread)
        self.rails_v = np.full(settings.count, settings.rail_v)
        self.links: Sequence[Link] = ()
        self.triangles: Sequence[Triangle] = ()
        self.coupling = np.zeros(settings.count)
        self.three_body_coupling = np.zeros(settings.count)
        self.state = np.zeros((6 if settings.filter_hz else 3, settings.count))
        self.state[:2] = self._random.uniform(-1, 1, (2, settings.count))
        self.wait(_WARM_UP_S)

    def wait(self, seconds: float) -> None:
        """Let the circuits run unobserved."""
        self.advance(round(seconds * 20_000), 20_000.0)

    def advance(self, samples: int, rate_hz: float, delays_s: ArrayLike = 0.0) -> Array:
        """Return the recorded variable (samples x circuits), each read `delays_s` after the sample clock."""
        settings = self.settings
        model = Model(
            parts=self.parts,
            rails_v=self.rails_v,
            links=np.array(self.links, np.uint32).reshape(-1, 2),
            triangles=np.array(self.triangles, np.uint32).reshape(-1, 3),
            link_strength=STRENGTH_PER_COUPLING[settings.coupled] * self.coupling,
            triangle_strength=STRENGTH_PER_COUPLING["x"] * self.three_body_coupling,
            coupled="xyz".index(settings.coupled),
            recorded="xyz".index(settings.recorded),
            knee_width_v=float(settings.knee_width_v),
            filter_rad_s=2 * math.pi * (settings.filter_hz or 0.0),
        )
        if max(model.links.max(initial=0), model.triangles.max(initial=0)) >= settings.count:
            raise ValueError(
                f"The wiring names a circuit that is not among the {settings.count} on the bench."
            )
        substeps = math.ceil(1 / (rate_hz * _LONGEST_STEP_S) - 1e-9)
        kicks = self._random.standard_normal((samples, 2, settings.count))
        kicks *= settings.noise_v_per_sqrt_s / math.sqrt(rate_hz)
        out = np.empty((samples, settings.count))
        delays = np.full(settings.count, delays_s, float)
        integrate(self.state, model, 1 / (rate_hz * substeps), substeps, delays, kicks, out)
        return out
