"""The similarity of one pair of channels against the lag between them."""

from analysis.links.methods import METHODS
from analysis.models.wiring import Link
from analysis.signals.sampling import Array
from rigapp.errors import RigappError
from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, NotReady, Waiting
from rigapp.gui.widgets.plot import Plot

MEASURES = {"cc": "Correlation", "mi": "Mutual information (nats)", "miop": "Ordinal MI (nats)"}
_EMPTY = "Click a pair in the matrix, the network or the sorted scores to see its lag curve."


class LagCurve(Plot):
    def __init__(self, choices: Choices) -> None:
        tip = "By the chosen measure, or by correlation for the other methods. Of a long step, one block."
        super().__init__("Lag curve", ("Lag", "s"), ("Correlation", ""), empty=_EMPTY, tip=tip)
        self._choices = choices
        self._asked: tuple[Link | None, int] = None, 0
        self._curve: Computation[tuple[Array, Array]] = choices.computation(
            lambda: self.show_pair(*self._asked)
        )

    def show_pair(self, pair: Link | None, step: int) -> None:
        self._asked = pair, step
        if pair is None:
            self.set_title("Lag curve")
            self.show_message(_EMPTY)
            return
        opened, chosen = self._choices.opened, self._choices.method.keywords()
        recording = opened.recording
        if not METHODS[chosen["method"]].functional:
            chosen = {"method": "cc"}

        def work(progress: object) -> tuple[Array, Array]:
            from analysis import lag_curve
            from rigapp.compute.blocks import blocks

            if not (kept := blocks(recording, step, opened.scope())):
                raise RigappError("All of this step is left out.")
            x = recording.steps[step].read(*max(kept, key=lambda block: block[1] - block[0]))
            return lag_curve(x, recording.rate_hz, *pair, delays_s=recording.delays_s, **chosen)

        first, second = (recording.channels[k] for k in pair)
        self.set_title(f"Lag curve: {first} and {second}" + f", step {step + 1}" * (len(recording.steps) > 1))
        try:
            lags_s, values = self._curve.answer((pair, step, chosen), "Finding the lag curve", work)
        except NotReady as obstacle:
            self.show_message(obstacle.heading if isinstance(obstacle, Waiting) else obstacle.text)
            return
        self.set_axes((f"Lag of {second}", "s"), (MEASURES[chosen["method"]], ""))
        self.set_curve("pair", lags_s, values)
        peak = [values.argmax()]
        self.set_curve("peak", lags_s[peak], values[peak], colour=theme.VERMILION, style="points")
