"""How a twin's fit is shown."""

from decimal import Decimal

import numpy as np

from analysis.dynamics.twin.fit import TwinFit
from analysis.dynamics.twin.fitted import Twin
from rigapp.studies.presentation import Axis, Curve, Edge, Graph, Mark, Panels, Plot, Table

_PARAMETERS = ("a1 (1/s)", "omega (1/s)", "b (1/s)", "a3 (1/s)", "slope", "knee (V)", "width (V)")


def with_error(value: float, error: float, sign: str = "") -> str:
    """Such as 1554 ± 3, rounded to the error's first digit, or to its second after a 1."""
    places = max(0, -Decimal(error / 2).adjusted()) if error else 3
    return f"{value:{sign}.{places}f} ± {error:.{places}f}"


def circuit_table(twin: Twin) -> Table:
    return Table(
        name="circuits",
        title="Each circuit's parameters",
        caption="dx/dt = -a1 x - omega (y + z), dy/dt = omega x + b y, dz/dt = a3 (slope g(x) - z).",
        header=["circuit", *_PARAMETERS],
        rows=[
            [name, *map(with_error, circuit, errors)]
            for name, circuit, errors in zip(twin.names, twin.circuits, twin.errors, strict=True)
        ],
    )


def link_table(twin: Twin, coupling: float) -> Table:
    def weight(source: int, target: int) -> str | None:
        value = twin.weights[target, source]
        return with_error(value, twin.weight_errors[target, source]) if value else None

    strengths = twin.strengths_per_s(coupling)
    return Table(
        name="links",
        title="Each link's weight",
        caption=f"A link's strength is its weight times K times {twin.strength_per_coupling:.0f} /s.",
        header=["a", "b", "weight a to b", "weight b to a", "strength (1/s)"],
        rows=[
            [twin.names[i], twin.names[j], weight(i, j), weight(j, i), max(strengths[i, j], strengths[j, i])]
            for i, j in twin.wiring
        ],
    )


def network_graph(twin: Twin) -> Graph:
    one_way = twin.wiring.one_way
    mutual = [link for link in twin.wiring if link not in one_way and link[::-1] not in one_way]
    edges = [*map(Edge, mutual), *(Edge(link, directed=True) for link in one_way)]
    return Graph(name="network", title="The twin's wiring", nodes=twin.names, edges=edges)


def held_out_panels(fit: TwinFit) -> Panels:
    name, worst = max(zip(fit.twin.names, fit.forecasts, strict=True), key=lambda each: each[1].miss)
    ahead = Axis("Time ahead", "ms")
    return Panels(
        name="held_out",
        title="Held-out samples",
        caption="The last fifth of the samples is held out. There, each circuit's equations run free "
        "from its estimated state, driven by its neighbours' signals. Chaos makes the error grow.",
        columns=2,
        panels=[
            Plot(
                name="forecast",
                title=f"{name}, the worst predicted",
                x=ahead,
                y=Axis("Signal", "V"),
                curves=[
                    Curve(1e3 * worst.ahead_s, worst.predicted_v, "twin", marker=None, colour="blue"),
                    Curve(
                        1e3 * worst.ahead_s, worst.recorded_v, "recorded", line=None, colour="ink", weight=0.6
                    ),
                ],
            ),
            Plot(
                name="forecast_errors",
                title="Every circuit",
                x=ahead,
                y=Axis("Root mean square error", "V", log=True),
                curves=[
                    Curve(1e3 * each.ahead_s, each.errors_v, "twin", marker=None, colour="blue", weight=0.5)
                    for each in fit.forecasts
                ],
                marks=[
                    Mark(
                        "y",
                        float(np.median([f.card_noise_v for f in fit.forecasts])),
                        label="card's noise",
                        colour="green",
                    ),
                    Mark("y", float(np.median([f.spread_v for f in fit.forecasts])), label="signal's spread"),
                ],
            ),
        ],
    )
