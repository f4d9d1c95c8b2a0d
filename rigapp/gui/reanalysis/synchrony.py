"""Synchrony against coupling, with the two legs of a sweep that went up and down."""

from typing import TYPE_CHECKING

from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, cached_study
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import View, draw_sweep
from rigapp.gui.widgets.controls import column
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.plot import Plot
from rigapp.studies.wording import number

if TYPE_CHECKING:
    from rigapp.studies.synchronisation import SynchronyStudy

_QUANTITIES = {
    "order_parameter": ("Order parameter", ("r", "")),
    "error_v": ("Synchronisation error", ("Mean distance", "V")),
    "mean_phase_locking": ("Mean phase locking", ("PLV", "")),
}


class SynchronyView(View):
    title, hint = "Synchrony", "Order parameter, synchronisation error, phase locking and hysteresis"

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self._study: Computation[SynchronyStudy] = choices.computation()
        self.verdict = Verdict()
        self.plots = {
            name: Plot(title, ("Step", ""), axis, legend=True) for name, (title, axis) in _QUANTITIES.items()
        }
        self.locking = MatrixView("Phase locking of each pair")
        self.frequencies = Plot("Mean frequency", ("Channel", ""), ("Frequency", "Hz"))
        self._panes = Panes([*self.plots.values()], [self.locking, self.frequencies])
        self.setLayout(column(self.verdict, (self._panes, 1)))

    def study(self) -> "SynchronyStudy":
        opened = self.choices.opened
        work = cached_study("synchrony", opened.recording, scope=opened.scope())
        return self._study.answer(opened, "Measuring synchrony", work)

    def command(self) -> str:
        return self.choices.opened.command("synchrony")

    def refresh(self) -> None:
        study = self.study()
        from rigapp.studies.steps import axis_of
        from rigapp.studies.synchronisation import hysteresis_sentence

        axis = axis_of(study.steps)
        here = [k for k, step in enumerate(study.steps) if step.position == self.choices.step]
        self._panes.show_row(0, len(study.steps) > 1)
        for name, plot in self.plots.items():
            values = [getattr(step, name) for step in study.steps]
            plot.clear()
            plot.set_axes((axis.label, ""), plot.axes[1])
            if loop := study.hysteresis.get(name):
                plot.set_curve("going up", loop.couplings, loop.up, style="line+points")
                plot.set_curve("going down", loop.couplings, loop.down, style="line+points")
            else:
                draw_sweep(plot, "steps", axis.values, values)
            point = [axis.values[k] for k in here], [values[k] for k in here]
            plot.set_curve("this step", *point, colour=theme.VERMILION, style="points", size=12)
        one_way = "A sweep that goes up and down would also show hysteresis."
        details = (hysteresis_sentence(study) or one_way, *study.failures)
        if not here:
            for figure in (self.locking, self.frequencies):
                figure.show_message(study.failed_steps[self.choices.step])
            self.verdict.say("This step could not be measured.", *details, doubtful=True)
            return
        step, positions = study.steps[here[0]], range(len(study.channels))
        self.locking.set_matrix(step.phase_locking, study.channels, "Phase-locking value", limits=(0, 1))
        self.frequencies.set_curve("frequency", positions, step.frequencies_hz, style="points")
        named = positions[:: 1 + len(positions) // 17]
        self.frequencies.name_ticks("bottom", named, [study.channels[k][:8] for k in named])
        self.verdict.say(
            f"Order parameter {number(step.order_parameter)}, error {number(step.error_v)} V, "
            f"mean phase locking {number(step.mean_phase_locking)}.",
            *details,
        )
