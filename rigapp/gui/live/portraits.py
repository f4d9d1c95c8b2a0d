"""The views beside the traces. Each draws the latest samples of the chosen circuits."""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg

from analysis.dynamics.portraits import cycle_peaks, delay_portrait, spectrum_db
from rigapp.bench.live.feed import Feed
from rigapp.gui import theme
from rigapp.gui.widgets.plot import Plot
from rigapp.model.recording import Volts

_ORBIT_SAMPLES = 1500
_PHASE_SAMPLES = 2048
_LABEL_RADII = (1.16, 0.84, 1.38, 0.62)
FEWEST_SAMPLES = 64


@dataclass(frozen=True)
class Scene:
    feed: Feed
    volts: Volts
    first: int
    second: int

    @property
    def names(self) -> tuple[str, str]:
        return self.feed.channels[self.first], self.feed.channels[self.second]


class Portrait(Plot):
    tab = ""

    def __init__(self, title: str, tip: str, *, legend: bool = False) -> None:
        super().__init__(title, ("", ""), ("", ""), legend=legend, tip=tip)
        self._shown: object = None

    def show_scene(self, scene: Scene) -> None:
        """Axes are set once for each choice of circuits, since ones that keep moving cannot be read."""
        if self._shown != (shown := (scene.feed, scene.first, scene.second)):
            self._shown = shown
            self.clear()
            self.prepare(scene)
        self.update_curves(scene)

    def prepare(self, scene: Scene) -> None:
        raise NotImplementedError

    def update_curves(self, scene: Scene) -> None:
        raise NotImplementedError


def _square(scene: Scene) -> tuple[float, float]:
    reach_v = 1.15 * float(np.abs(scene.volts).max()) or 1.0
    return -reach_v, reach_v


class Spectrum(Portrait):
    tab = "Spectrum"

    def __init__(self) -> None:
        super().__init__(
            "Spectrum", "Chaos is a broad floor under the peak. A limit cycle is lines.", legend=True
        )

    def prepare(self, scene: Scene) -> None:
        self.set_axes(("Frequency", "Hz"), ("Power density", "dB re 1 V²/Hz"))
        top_db = float(spectrum_db(scene.volts[:, scene.first], scene.feed.rate_hz)[1].max())
        self.set_ranges((0, scene.feed.rate_hz / 2), (top_db - 75, top_db + 10))

    def update_curves(self, scene: Scene) -> None:
        for circuit, name in zip((scene.first, scene.second), scene.names, strict=True):
            self.set_curve(name, *spectrum_db(scene.volts[:, circuit], scene.feed.rate_hz))


class Pair(Portrait):
    tab = "Pair"

    def __init__(self) -> None:
        super().__init__("One circuit against another", "Synchronised circuits close up on the diagonal.")

    def prepare(self, scene: Scene) -> None:
        self.set_axes((scene.names[0], "V"), (scene.names[1], "V"))
        self.set_ranges(_square(scene), _square(scene))

    def update_curves(self, scene: Scene) -> None:
        from analysis.signals.skew import remove_skew

        feed, recent = scene.feed, scene.volts[-_ORBIT_SAMPLES:]
        aligned = remove_skew(recent, feed.rate_hz, feed.delays_s)
        self.set_curve("orbit", aligned[:, scene.first], aligned[:, scene.second])


class Delay(Portrait):
    tab = "Delay"

    def __init__(self) -> None:
        super().__init__("Delay portrait", "The attractor, rebuilt from one signal and its own past.")
        self._delay = 0

    def prepare(self, scene: Scene) -> None:
        self._delay = 0
        self.set_ranges(_square(scene), _square(scene))

    def update_curves(self, scene: Scene) -> None:
        present, past, delay = delay_portrait(scene.volts[:, scene.first])
        if delay != self._delay:
            self._delay, name = delay, scene.names[0]
            self.set_axes(
                (f"{name}(t)", "V"), (f"{name}(t − {1000 * delay / scene.feed.rate_hz:.3g} ms)", "V")
            )
        self.set_curve("orbit", present[-_ORBIT_SAMPLES:], past[-_ORBIT_SAMPLES:])


class ReturnMap(Portrait):
    tab = "Return map"

    def __init__(self) -> None:
        super().__init__("Return map", "Chaos traces a curve. A limit cycle is a few points.")

    def prepare(self, scene: Scene) -> None:
        self.set_axes((f"Peak n of {scene.names[0]}", "V"), ("Peak n + 1", "V"))
        span_v = (float(scene.volts.mean()), _square(scene)[1])
        self.set_ranges(span_v, span_v)

    def update_curves(self, scene: Scene) -> None:
        peaks = cycle_peaks(scene.volts[:, scene.first])[-400:]
        self.set_curve("peaks", peaks[:-1], peaks[1:], style="points", size=4)


class PhaseWheel(Portrait):
    tab = "Phases"

    def __init__(self) -> None:
        super().__init__("Phases", "Each circuit's Hilbert phase, in the frame that turns with their mean.")
        self.box.setAspectLocked()
        self._labels: list[pg.TextItem] = []

    def prepare(self, scene: Scene) -> None:
        self.set_axes(("cos of the phase from the mean", ""), ("sin", ""))
        self.set_ranges((-1.45, 1.45), (-1.45, 1.45))
        turn = np.linspace(0, 2 * np.pi, 90)
        self.set_curve("unit circle", np.cos(turn), np.sin(turn), colour=theme.GREY)
        for old in self._labels:
            self.box.removeItem(old)
        self._labels = [pg.TextItem(name, theme.GREY, anchor=(0.5, 0.5)) for name in scene.feed.channels]
        for new in self._labels:
            self.box.addItem(new, ignoreBounds=True)

    def update_curves(self, scene: Scene) -> None:
        from analysis.dynamics.synchrony import order_parameter
        from analysis.signals.observables import hilbert_phases

        phases = hilbert_phases(scene.volts[-_PHASE_SAMPLES:], scene.feed.rate_hz, scene.feed.delays_s)
        points = np.exp(1j * phases[-1])
        mean = points.mean()
        points *= np.exp(-1j * np.angle(mean))
        self.set_title(f"Phases: order parameter r = {order_parameter(phases):.2f}")
        self.set_curve(
            "order parameter now", [0, abs(mean)], [0, 0], colour=theme.ORANGE, style="line+points"
        )
        self.set_curve("circuits", points.real, points.imag, colour=theme.BLUE, style="points").setSymbol("o")
        # Neighbours on the wheel take turns at four radii, which keeps their names apart.
        for rank, circuit in enumerate(np.argsort(np.angle(points))):
            place = points[circuit] * _LABEL_RADII[rank % len(_LABEL_RADII)]
            self._labels[circuit].setPos(place.real, place.imag)
