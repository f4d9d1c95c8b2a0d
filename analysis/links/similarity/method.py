"""The methods cc, mi and miop: from the similarity of signals to a functional network."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.links.results import Inference
from analysis.links.scoring import pair_values
from analysis.links.similarity.options import MiOptions, Observable, SimilarityOptions, options_of
from analysis.links.similarity.similarity import Similarity, check_curves, default_max_lag, similarity
from analysis.links.similarity.surrogates import FEWEST_SAMPLES, shift_p_values
from analysis.links.similarity.thresholds import discoveries, gap_threshold, paper_threshold
from analysis.models.wiring import adjacency
from analysis.signals.observables import hilbert_phases, instantaneous_frequencies_hz
from analysis.signals.sampling import (
    Array,
    Progress,
    Signals,
    as_samples_by_channels,
    check_rate,
    no_progress,
    share,
)
from analysis.signals.skew import remove_skew

_ALL = slice(None)
_PAPER_N = 1.0
_LOCKED_CORRELATION = 0.9


def check_size(shape: tuple[int, int], excerpts: object, rate_hz: float, options: SimilarityOptions) -> None:
    check_curves(shape[1], _max_lag(shape[0], options))


def infer(signals: Signals, options: SimilarityOptions, progress: Progress) -> Inference:
    return Observed(signals.x, signals.rate_hz, signals.delays_s).network(options, progress)


def lag_curve(
    x: ArrayLike,
    rate_hz: float,
    i: int,
    j: int,
    method: str = "cc",
    *,
    delays_s: ArrayLike | None = None,
    **options: object,
) -> tuple[Array, Array]:
    """Return lags in seconds, positive where j follows i, and the similarity of that pair at each.

    The curve's highest value is the pair's score by `infer` with the same method and options.
    """
    values = as_samples_by_channels(x)
    adjacency([(i, j)], values.shape[1])
    chosen = options_of(method, options)
    # The ends that a phase loses depend on all channels, so the pair is cut out only after that.
    lags, curve = Observed(values, rate_hz, delays_s).similarity(chosen, columns=[i, j]).curve(0, 1)
    return lags / rate_hz, curve


class Observed:
    """One time series. What several measures need of it, such as its phases, is worked out once."""

    def __init__(self, x: Array, rate_hz: float, delays_s: ArrayLike | None) -> None:
        check_rate(rate_hz)
        self._x, self._rate_hz = remove_skew(x, rate_hz, delays_s), rate_hz
        self._p_values: dict[tuple[bool, int], Array] = {}

    def similarity(
        self, options: SimilarityOptions, progress: Progress = no_progress, columns: list[int] | slice = _ALL
    ) -> Similarity:
        return similarity(
            self._observable(options.observable)[:, columns],
            options.measure,
            options.windows,
            options.max_lag,
            options.bins if isinstance(options, MiOptions) else None,
            detrend=options.observable == "phase",
            progress=progress,
        )

    def network(self, options: SimilarityOptions, progress: Progress = no_progress) -> Inference:
        tested = options.threshold in ("auto", "surrogate")
        alike = self.similarity(options, share(progress, 0, 1 + tested))
        values = pair_values(alike.matrix)
        cut = _cut(values, len(alike.matrix), options)
        linked = np.ones(len(values), bool) if cut is None else values > cut
        parameters: dict[str, float | int | str] = {
            "observable": options.observable,
            "threshold": options.threshold,
            "windows": alike.windows,
            "window_samples": alike.window_samples,
            "max_lag_samples": alike.max_lag,
        }
        if alike.bins:
            parameters["bins"] = alike.bins
        if cut is not None and values.std():
            parameters["n"] = float((cut - values.mean()) / values.std())
        reason = None
        if tested:
            dependent = self._dependent(options, share(progress, 1, 2))
            linked &= dependent
            reason = self._doubt(dependent)
            parameters |= {"fdr": options.fdr, "pairs_above_surrogates": int(dependent.sum())}
        pairs = np.column_stack(np.triu_indices(len(alike.matrix), 1))
        progress(1.0)
        return Inference(
            method=options.measure,
            verdict="undetermined" if reason else "ok",
            reason=reason,
            scores=alike.matrix,
            links=[] if reason else [(i, j) for i, j in pairs[linked].tolist()],
            threshold=None if tested else cut,
            parameters=parameters,
        )

    @cached_property
    def _phases(self) -> Array:
        return hilbert_phases(self._x, self._rate_hz)

    def _observable(self, observable: Observable) -> Array:
        if observable == "frequency":
            return instantaneous_frequencies_hz(self._phases, self._rate_hz)
        return self._phases if observable == "phase" else self._x

    def _dependent(self, options: SimilarityOptions, progress: Progress) -> NDArray[np.bool_]:
        """Test the signals themselves, since no observable made from independent signals is dependent.

        MI and MIOP also see a dependence that is blind to sign, so for them the magnitudes are tested too.
        """
        samples, channels = self._x.shape
        if samples < FEWEST_SAMPLES:
            return np.zeros(channels * (channels - 1) // 2, bool)
        max_lag = _max_lag(samples, options)
        tests = [(False, max_lag)] if options.measure == "cc" else [(False, max_lag), (True, max_lag)]
        for k, test in enumerate(tests):
            if test not in self._p_values:
                series = np.abs(self._x - self._x.mean(axis=0)) if test[0] else self._x
                self._p_values[test] = shift_p_values(series, max_lag, share(progress, k, len(tests)))
        return discoveries(len(tests) * np.min([self._p_values[test] for test in tests], axis=0), options.fdr)

    def _doubt(self, dependent: NDArray[np.bool_]) -> str | None:
        if len(self._x) < FEWEST_SAMPLES:
            return (
                f"{len(self._x)} samples are too few to tell similarity from chance. "
                f"Record at least {FEWEST_SAMPLES}."
            )
        if not dependent.any() and self._locked:
            return (
                "The signals keep in step, but so do copies shifted in time: they are periodic, and coupling "
                "cannot be told from equal frequencies. Choose a coupling at which the circuits are chaotic."
            )
        return None

    @cached_property
    def _locked(self) -> bool:
        """Whether the usual pair keeps its phase difference from the first sample to the last."""
        return bool(np.median(pair_values(similarity(self._x, "cc", windows=1).matrix)) > _LOCKED_CORRELATION)


def _max_lag(samples: int, options: SimilarityOptions) -> int:
    return default_max_lag(samples // max(options.windows, 1)) if options.max_lag is None else options.max_lag


def _cut(values: Array, channels: int, options: SimilarityOptions) -> float | None:
    if options.threshold == "surrogate":
        return None
    if options.n is not None:
        return paper_threshold(values, options.n)
    if options.threshold == "paper":
        return paper_threshold(values, _PAPER_N)
    # With surrogates to weed out chance, one outstanding pair need not push all others below the cut.
    return gap_threshold(values, channels // 2 if options.threshold == "auto" else 1)
