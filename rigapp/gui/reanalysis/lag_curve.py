"""The similarity of one pair of channels against the lag between them."""

from analysis.links.methods import METHODS
from analysis.models.wiring import Link
from analysis.signals.sampling import Array
from rigapp.errors import RigappError
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, NotReady, Waiting
from rigapp.studies.presentation import Axis, Curve, Plot

_EMPTY = "Click a pair in the matrix, the network or the sorted scores to see its lag curve."


class LagCurve(PlotView):
    def __init__(self, choices: Choices) -> None:
        super().__init__("Lag curve", _EMPTY)
        self._choices = choices
        self._asked: tuple[Link | None, int] = None, 0
        self._curve: Computation[tuple[Array, Array]] = choices.computation(
            lambda: self.show_pair(*self._asked)
        )

    def show_pair(self, pair: Link | None, step: int) -> None:
        self._asked = pair, step
        if pair is None:
            self.show_message(_EMPTY, "Lag curve")
            return
        from rigapp.studies.channels import circuits_of
        from rigapp.studies.network_figures import SCORES

        opened, chosen = self._choices.opened, self._choices.method.keywords()
        recording = circuits_of(opened.recording)
        if not METHODS[chosen["method"]].functional:
            chosen = {"method": "cc"}

        def work(progress: object) -> tuple[Array, Array]:
            from analysis import lag_curve
            from rigapp.compute.blocks import blocks, longest_of

            if not (kept := blocks(recording, step, opened.scope())):
                raise RigappError("All of this step is left out.")
            x = recording.steps[step].read(*longest_of(kept))
            return lag_curve(x, recording.rate_hz, *pair, delays_s=recording.delays_s, **chosen)

        first, second = (recording.channels[k] for k in pair)
        title = f"Lag curve: {first} and {second}" + f", step {step + 1}" * (len(recording.steps) > 1)
        try:
            lags_s, values = self._curve.answer((pair, step, chosen), "Finding the lag curve", work)
        except NotReady as obstacle:
            self.show_message(obstacle.heading if isinstance(obstacle, Waiting) else obstacle.text, title)
            return
        peak = [values.argmax()]
        self.show_item(
            Plot(
                title=title,
                caption="By the chosen measure, or else by correlation. Of a long step, one block.",
                x=Axis(f"Lag of {second}", "s"),
                y=SCORES[chosen["method"]],
                curves=[
                    Curve(lags_s, values, marker=None),
                    Curve(lags_s[peak], values[peak], line=None, colour="red"),
                ],
            )
        )
