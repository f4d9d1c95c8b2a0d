"""The delay equations of all channels: fit them, search the library, select links and check the result."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.links.granger import checks
from analysis.links.granger.delay_equation import LEAST_TERM, Equation, fit_equation
from analysis.links.granger.embedding import WIDTHS, Trials
from analysis.links.granger.evidence import MISFIT, weigh
from analysis.links.granger.findings import Findings
from analysis.links.granger.hidden_drive import without_hidden_drive
from analysis.links.granger.influences import gather
from analysis.links.granger.library import LAGS, Library, Term
from analysis.links.granger.regression import Sources
from analysis.links.granger.selection import LEAST_SHARE, indirect_paths
from analysis.links.granger.tones import tone_columns
from analysis.links.granger.tuning import Setting
from analysis.links.results import RuledOut
from analysis.signals.sampling import Progress, Signals, share

_TERM_SHARE = 0.01
"""Of the residual variance, for a term of the library. Crosstalk and a misfit polynomial give less."""
_OWN_SHARE = 0.1
"""A term in a channel's own distant past is no link, and is worth a second fit only from this share."""


@dataclass(frozen=True, kw_only=True)
class DelayModel:
    signals: Signals
    trials: Trials
    scale: int
    """The signals' time scale, in samples."""
    tones: list[list[float]]
    max_lag: int | None

    def findings(self, setting: Setting, most_rows: int, progress: Progress) -> Findings:
        step = max(setting.spacing, self.scale // 8)
        longest = min(self.max_lag or LAGS * step, self.trials.length // 3)
        library = Library(step, longest // step)
        sources, equations = self._fit(setting, most_rows, [[] for _ in self.tones], share(progress, 0, 2))
        if any(terms := self._search(library, sources, equations)):
            sources, equations = self._fit(setting, most_rows, terms, share(progress, 1, 2))
        return self._judge(setting, library, sources, equations)

    def _fit(
        self, setting: Setting, most_rows: int, terms: list[list[Term]], progress: Progress
    ) -> tuple[Sources, list[Equation]]:
        longest_lag = max((max(term.lags) + term.step for own in terms for term in own), default=0)
        rows = setting.rows(self.trials, most_rows, longest_lag)
        sources, equations = Sources(rows, setting.form, setting.coupling), []
        for target, (tones, own) in enumerate(zip(self.tones, terms, strict=True)):
            progress(target / len(terms))
            equations.append(fit_equation(sources, target, tone_columns(tones, rows.instants), own))
        return sources, equations

    def _search(self, library: Library, sources: Sources, equations: list[Equation]) -> list[list[Term]]:
        """Return the terms that could make a link of a pair, or move its lag."""
        rows, influences = sources.rows, gather(sources, equations)
        recent = influences.deviations
        least = np.maximum(
            recent, indirect_paths(recent) * LEAST_SHARE * (MISFIT if influences.deterministic else 1)
        )
        least = np.maximum(least, max(LEAST_TERM, math.sqrt(_TERM_SHARE * rows.count)))
        np.fill_diagonal(least, max(LEAST_TERM, math.sqrt(_OWN_SHARE * rows.count)))
        return library.candidates(rows, np.array([equation.residuals for equation in equations]), least)

    def _judge(
        self, setting: Setting, library: Library, sources: Sources, equations: list[Equation]
    ) -> Findings:
        names, rate_hz = self.signals.names, self.signals.rate_hz
        influences = gather(sources, equations)
        cleared = without_hidden_drive(influences)
        evidence = weigh(cleared or influences, scales=self.signals.x.std(axis=0))
        belief = evidence.lagged | evidence.same_sample
        doubts = [
            *checks.synchrony(influences, self.signals),
            *checks.within_one_sample(evidence, names),
            *checks.bursts(sources, equations, evidence),
            *checks.shared_input(influences, evidence, names),
            *checks.both_halves(influences, evidence, names),
            *checks.paths(influences, evidence, names),
            *checks.white_residuals(sources, equations, setting.horizon),
            *checks.held_out(sources, equations, evidence.lagged.sure),
            *(checks.hidden_drive(evidence) if cleared else ()),
            *checks.power(influences, evidence, self.trials.samples, self.scale),
            *checks.all_pairs(influences, evidence),
        ]
        ahead = setting.spacing * setting.horizon
        reach = max(library.longest_lag, setting.spacing * sum(WIDTHS[: setting.coupling.delays]))
        return Findings(
            belief=belief,
            directed=evidence.lagged.sure & ~evidence.undirected,
            deviations=np.maximum(evidence.deviations, evidence.same_sample_deviations * evidence.undirected),
            lags_s=(influences.lags + ahead) / rate_hz,
            ruled_out=RuledOut(
                least_link=evidence.least_link,
                unit=f"standard deviations of its target in {ahead / rate_hz:.3g} s",
                lags_s=(0.0, reach / rate_hz),
                forms=("linear", "squares", "products"),
            ),
            doubts=doubts,
            parameters={
                "equation": "delay",
                "spacing_samples": setting.spacing,
                "delays": setting.coupling.delays,
                "horizon_spacings": setting.horizon,
                "degree": setting.form.degree,
                "rows": sources.rows.count,
                "coupling": str(setting.coupling),
                "terms": sum(len(equation.terms) for equation in equations),
                "links_alike": "yes" if evidence.alike else "no",
                "common_drive": "allowed for" if cleared else "none",
            },
        )
