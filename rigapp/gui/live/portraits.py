"""The views beside the traces. Each makes a plot of the latest samples of the chosen circuits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from analysis.dynamics.portraits import cycle_peaks, delay_portrait, spectrum_db
from analysis.signals.sampling import Array
from rigapp.bench.live.feed import Feed
from rigapp.gui.figures.plot import PlotView
from rigapp.model.recording import Volts
from rigapp.studies.presentation import Axis, Curve, Plot

FEWEST_SAMPLES = 64
_ORBIT_SAMPLES = 1500
_PHASE_SAMPLES = 2048
_NAME_RADIUS, _NAME_GAP_RAD = 1.32, 0.28
_THIN = 0.6


@dataclass(frozen=True)
class Latest:
    feed: Feed
    volts: Volts
    first: int
    second: int

    @property
    def names(self) -> tuple[str, str]:
        return self.feed.channels[self.first], self.feed.channels[self.second]

    @property
    def swing_v(self) -> tuple[float, float]:
        reach_v = 1.15 * float(np.abs(self.volts).max()) or 1.0
        return -reach_v, reach_v


class Portrait(PlotView):
    def __init__(self, tab: str, plot_of: Callable[[Latest], Plot]) -> None:
        super().__init__(tab)
        self._plot_of = plot_of
        self._chosen: object = None

    def show_latest(self, latest: Latest) -> None:
        """Limits are set once for each choice of circuits, since axes that keep moving cannot be read."""
        plot, before, chosen = self._plot_of(latest), self.item, (latest.feed, latest.first, latest.second)
        if before and chosen == self._chosen:
            plot = replace(
                plot, x=replace(plot.x, limits=before.x.limits), y=replace(plot.y, limits=before.y.limits)
            )
        self._chosen = chosen
        self.show_item(plot)


def portraits() -> list[Portrait]:
    plots = {
        "Spectrum": _spectrum,
        "Pair": _pair,
        "Delay": _delay,
        "Return map": _return_map,
        "Phases": _phase_wheel,
    }
    return [Portrait(*each) for each in plots.items()]


def _spectrum(latest: Latest) -> Plot:
    curves = [
        Curve(*spectrum_db(latest.volts[:, circuit], latest.feed.rate_hz), name, marker=None, weight=_THIN)
        for circuit, name in zip((latest.first, latest.second), latest.names, strict=True)
    ]
    top_db = float(np.max(curves[0].y))
    return Plot(
        title="Spectrum",
        caption="Chaos is a broad floor under the peak. A limit cycle is lines.",
        x=Axis("Frequency", "Hz", limits=(0, latest.feed.rate_hz / 2)),
        y=Axis("Power density", "dB re 1 V²/Hz", limits=(top_db - 75, top_db + 10)),
        curves=curves,
    )


def _pair(latest: Latest) -> Plot:
    from analysis.signals.skew import remove_skew

    aligned = remove_skew(latest.volts[-_ORBIT_SAMPLES:], latest.feed.rate_hz, latest.feed.delays_s)
    return Plot(
        title="One circuit against another",
        caption="Synchronised circuits close up on the diagonal.",
        x=Axis(latest.names[0], "V", limits=latest.swing_v),
        y=Axis(latest.names[1], "V", limits=latest.swing_v),
        curves=[Curve(aligned[:, latest.first], aligned[:, latest.second], marker=None, weight=_THIN)],
    )


def _delay(latest: Latest) -> Plot:
    present, past, delay = delay_portrait(latest.volts[:, latest.first])
    name = latest.names[0]
    return Plot(
        title="Delay portrait",
        caption="The attractor, rebuilt from one signal and its own past.",
        x=Axis(f"{name}(t)", "V", limits=latest.swing_v),
        y=Axis(f"{name}(t − {1000 * delay / latest.feed.rate_hz:.3g} ms)", "V", limits=latest.swing_v),
        curves=[Curve(present[-_ORBIT_SAMPLES:], past[-_ORBIT_SAMPLES:], marker=None, weight=_THIN)],
    )


def _return_map(latest: Latest) -> Plot:
    peaks = cycle_peaks(latest.volts[:, latest.first])[-400:]
    span_v = float(latest.volts.mean()), latest.swing_v[1]
    return Plot(
        title="Return map",
        caption="Chaos traces a curve. A limit cycle is a few points.",
        x=Axis(f"Peak n of {latest.names[0]}", "V", limits=span_v),
        y=Axis("Peak n + 1", "V", limits=span_v),
        curves=[Curve(peaks[:-1], peaks[1:], line=None, weight=_THIN)],
    )


def _phase_wheel(latest: Latest) -> Plot:
    from analysis.dynamics.synchrony import order_parameter
    from analysis.signals.observables import hilbert_phases

    feed = latest.feed
    phases = hilbert_phases(latest.volts[-_PHASE_SAMPLES:], feed.rate_hz, feed.delays_s)
    mean = np.exp(1j * phases[-1]).mean()
    points = np.exp(1j * (phases[-1] - np.angle(mean)))
    names = _NAME_RADIUS * np.exp(1j * _spread(np.angle(points), min(_NAME_GAP_RAD, 2 * np.pi / len(points))))
    leaders = np.column_stack([points, 0.9 * names, np.nan * points]).ravel()
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 90))
    return Plot(
        title=f"Phases: order parameter r = {order_parameter(phases):.2f}",
        caption="Each circuit's Hilbert phase, in the frame that turns with their mean.",
        x=Axis("cos of the phase from the mean", limits=(-1.5, 1.5)),
        y=Axis("sin", limits=(-1.5, 1.5)),
        equal_scales=True,
        curves=[
            *(Curve(z.real, z.imag, marker=None, colour="grey", weight=_THIN) for z in (circle, leaders)),
            Curve([0, abs(mean)], [0, 0], colour="orange"),
            Curve(points.real, points.imag, line=None, colour="blue"),
            Curve(names.real, names.imag, line=None, marker=None, names=feed.channels),
        ],
    )


def _spread(angles: Array, gap: float) -> Array:
    """Move angles that crowd one another `gap` apart, in the same order, and leave the others."""
    order = np.argsort(angles)
    room = gap * np.arange(len(angles))
    slack = angles[order] - room
    rising = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    # The last must keep its distance from the first too, round the back of the circle.
    rising = rising.clip(gap / 2 - np.pi, np.pi - gap / 2 - room[-1])
    return np.asarray((room + rising)[np.argsort(order)])
