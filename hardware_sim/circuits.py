"""The circuits on the bench: their parts, their wiring and their state."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

import numpy as np
from numpy.typing import ArrayLike

from hardware_sim.cabling import Drive, Edge, Layer, Lead, Links, Triangle, edges_of, terminal
from hardware_sim.integrator import A1, A2, A3, BEND, KNEE_WIDTH, Indices, Model, X, Y, integrate
from hardware_sim.settings import CircuitSettings, Parts
from hardware_sim.waveform import GROUND, Array, Waveform

_PART_NAMES = (*(part.name for part in fields(Parts)), "knee_width_v")
_LONGEST_STEP_S = 17e-6
_WARM_UP_S = 0.2
# A link's strength in 1/s for a coupling of 1: a1 psi through x, and the 28-circuit rig's figure through y.
STRENGTH_PER_COUPLING = {"x": 10_000.0, "y": 2_000.0}


class Circuits:
    """Running circuits. The public attributes may be changed between calls of `advance`."""

    def __init__(
        self,
        settings: CircuitSettings,
        seed: int | np.random.SeedSequence,
        *,
        leads: Sequence[Lead] | None = None,
        layers: Sequence[Layer] = (),
        drives: Sequence[Drive] = (),
    ) -> None:
        self.settings, count = settings, settings.count
        self.leads = leads or [Lead(circuit, circuit) for circuit in range(count)]
        self._through = {layer.name: layer.through for layer in layers}
        self._drives = [drive for drive in drives if drive.circuits]
        self._random = np.random.default_rng(seed)
        self._choose_parts()
        self._place_probes()
        self.speeds = np.array(settings.speeds or np.ones(count), float)
        self.rails_v = np.full(count, settings.rail_v)
        self.links = ()
        self.triangles: Sequence[Triangle] = ()
        self.coupling = np.zeros(count)
        """K of the links into each circuit, which their weights multiply."""
        self.three_body_coupling = np.zeros(count)
        self.outputs: Mapping[str, Waveform] = {}
        self.time_s = -_WARM_UP_S
        """The clock that the outputs are read by."""
        self.state = np.zeros((3 + 3 * len(self._filtered), count))
        self.state[:2] = self._random.uniform(-1, 1, (2, count))
        self.wait(_WARM_UP_S)

    @property
    def links(self) -> Links:
        return self._edges

    @links.setter
    def links(self, links: Links) -> None:
        self._edges: tuple[Edge, ...] = edges_of(links)
        # The two directions of a link share one subtraction.
        weights: dict[tuple[int, int, str], list[float]] = {}
        for edge in self._edges:
            through = self._through.get(edge.layer) or self.settings.coupled
            weights.setdefault((*edge.pair, through), [0.0, 0.0])[edge.target > edge.source] += edge.weight
        self._links = self._indices([(a, b, "xyz".index(through)) for a, b, through in weights], circuits=2)
        scales = np.array([STRENGTH_PER_COUPLING[through] for _, _, through in weights])
        self._link_scales = scales[:, None] * np.reshape(list(weights.values()), (-1, 2))

    def wait(self, seconds: float) -> None:
        """Let the circuits run unobserved."""
        self.advance(round(seconds * 20_000), 20_000.0)

    def advance(self, samples: int, rate_hz: float, delays_s: ArrayLike = 0.0) -> Array:
        """Return the volts on the leads (samples x leads), each read `delays_s` after the sample clock."""
        model = self._model()
        substeps = math.ceil(1 / (rate_hz * self._longest_step_s(model)) - 1e-9)
        step_s, steps = 1 / (rate_hz * substeps), samples * substeps
        sources_v = np.ones((steps if len(model.sources) else 0, 1 + len(self._drives)))
        for column, drive in enumerate(self._drives, 1):
            sources_v[:, column] = self._output(drive.channel).means(self.time_s, step_s, steps)
        kicks = self._random.standard_normal((samples, 2, self.settings.count))
        # One factor is several times as fast as a short row of them.
        kicks *= (self._noise if self.settings.own else self._noise[0]) / math.sqrt(rate_hz)
        out = np.empty((samples, len(self.leads)))
        delays = np.full(len(self.leads), delays_s, float)
        integrate(self.state, model, step_s, substeps, self._probes, delays, kicks, sources_v, out)
        for column, lead in enumerate(self.leads):
            if lead.output:
                times_s = self.time_s + delays[column] + np.arange(samples) / rate_hz
                out[:, column] = self._output(lead.output).at(times_s)
        self.time_s += samples / rate_hz
        return out

    def _choose_parts(self) -> None:
        settings = self.settings
        nominal = np.array(astuple(settings.parts))[:, None]
        spread = self._random.uniform(-1, 1, (len(nominal), settings.count))
        widths_v = np.full(settings.count, settings.knee_width_v)
        self.parts = np.vstack([nominal * (1 + settings.tolerance * spread), widths_v])
        self._noise = np.full(settings.count, float(settings.noise_v_per_sqrt_s))
        for own in settings.own:
            for row, name in enumerate(_PART_NAMES):
                if (value := getattr(own, name)) is not None:
                    self.parts[row, own.circuit - 1] = value
            if own.noise_v_per_sqrt_s is not None:
                self._noise[own.circuit - 1] = own.noise_v_per_sqrt_s

    def _place_probes(self) -> None:
        rows = ["xyz".index(lead.variable or self.settings.recorded) for lead in self.leads]
        filtered = sorted(set(rows)) if self.settings.filter_hz else []
        if filtered:
            rows = [3 + 3 * filtered.index(row) for row in rows]
        self._filtered = np.array(filtered, np.uint32)
        circuits = self._indices([(lead.circuit or 0, 0, 0) for lead in self.leads], circuits=1)[:, 0]
        self._probes = np.column_stack([rows, circuits]).astype(np.uint32)

    def _model(self) -> Model:
        parts = np.empty((BEND + 1, self.settings.count))
        parts[:BEND] = self.parts
        parts[A1 : A3 + 1] *= self.speeds
        parts[BEND] = 0.25 / np.maximum(parts[KNEE_WIDTH], 1e-12)
        sources: dict[tuple[int, int, int], tuple[float, float]] = {}
        for own in self.settings.own:
            for row, rate, offset_v in ((X, A1, own.x_offset_v), (Y, A2, own.y_offset_v)):
                if offset_v:
                    sources[own.circuit - 1, row, 0] = self.parts[rate, own.circuit - 1] * offset_v, 0.0
        for column, drive in enumerate(self._drives, 1):
            for circuit in drive.circuits:
                gains = drive.gain_per_s, drive.gain_per_s * drive.pinning
                sources[circuit, "xyz".index(drive.through), column] = gains
        fed = self._indices(list(sources), circuits=1)
        return Model(
            parts=parts,
            rails_v=self.rails_v,
            links=self._links,
            link_strengths=self._link_scales * (self.coupling * self.speeds)[self._links[:, :2]],
            triangles=self._indices(self.triangles, circuits=3),
            triangle_strength=STRENGTH_PER_COUPLING["x"] * self.three_body_coupling * self.speeds,
            sources=fed,
            source_strengths=np.array(list(sources.values())).reshape(-1, 2) * self.speeds[fed[:, :1]],
            filtered=self._filtered,
            filter_rad_s=2 * math.pi * (self.settings.filter_hz or 0.0),
        )

    def _longest_step_s(self, model: Model) -> float:
        """Runge-Kutta is stable up to 2.78 decay times a step, and links decay at up to twice their sum."""
        into = np.bincount(model.links[:, :2].ravel(), model.link_strengths.ravel(), 1)
        decay_per_s = 2 * into.max() + model.source_strengths[:, 1].sum()
        return float(1 / max(self.speeds.max() / _LONGEST_STEP_S, 1 / _LONGEST_STEP_S, decay_per_s / 2))

    def _indices(self, triples: Sequence[Sequence[int]], *, circuits: int) -> Indices:
        """The first `circuits` columns name circuits, which the compiled code takes on trust."""
        indices = np.array(triples, np.int64).reshape(-1, 3)
        named, count = indices[:, :circuits], self.settings.count
        if named.size and not 0 <= named.min() <= named.max() < count:
            raise ValueError(f"The wiring names a circuit that is not among the {count} on the bench.")
        return indices.astype(np.uint32)

    def _output(self, channel: str) -> Waveform:
        return self.outputs.get(terminal(channel), GROUND)
