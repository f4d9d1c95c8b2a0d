"""The table of studies, from which the commands, the report's sections and the window's views are made.

It imports no numerical library. A study is one entry here and one module, with the function
`f(recording, *, scope, workers, progress, **options)`, which returns a `rigapp.studies.results.Result`.
"""

import pkgutil
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from analysis.higher_order.methods import MAX_HARMONICS
from analysis.higher_order.methods import METHODS as INTERACTION_METHODS
from analysis.links.similarity.options import MEASURES, OBSERVABLES, Measure, Observable, Rule
from rigapp.errors import RigappError

if TYPE_CHECKING:
    from rigapp.model.recording import Recording
    from rigapp.studies.results import Result


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class Study:
    name: str
    """The command."""
    title: str
    """The view in the window, and the section of the report."""
    summary: str
    function: str
    """As "module:function". It is imported when the study is first made."""
    options: type = NoOptions
    """A frozen dataclass of the function's own keywords, each with a default and a `metadata["help"]`."""
    link_method: Literal["any", "similarity"] | None = None
    """With "any", the function also takes a `method` of links and its options. Otherwise only those of mi."""
    scored: bool = False
    """True if the function takes `truth`, the intended wiring."""
    steps: Literal["one", "all", "one or all", "all, one in detail"] = "all"
    """What the window analyses at a time."""
    takes_twin: bool = False
    """True if the function also takes the path of a twin's rig file in place of a recording."""
    saves: tuple[str, ...] = ()
    """The suffixes of the files that are particular to its result, which --out checks before the analysis."""
    in_report: bool = False
    description: str = ""
    """What the code does, in sentences for the report's methods paragraph."""
    citations: tuple[str, ...] = ()

    def run(self, recording: "Recording", **keywords: Any) -> "Result":
        result: Result = pkgutil.resolve_name(self.function)(recording, **keywords)
        return result


@dataclass(frozen=True)
class NetworkOptions:
    cut: float | None = field(
        default=None, metadata={"help": "A threshold set by hand: pairs that score above it are links."}
    )


@dataclass(frozen=True)
class VoteOptions:
    measures: tuple[Measure, ...] = field(default=MEASURES, metadata={"help": "How to compare two channels."})
    observables: tuple[Observable, ...] = field(default=OBSERVABLES, metadata={"help": "What to compare."})
    rule: Rule = field(default="vote", metadata={"help": "Keep the links of most networks, or of all."})


@dataclass(frozen=True)
class TrackOptions:
    window_s: float | None = field(
        default=None, metadata={"help": "The length of a window. If unset, about 400 cycles."}
    )


@dataclass(frozen=True)
class SynchronyOptions:
    groups: tuple[str, ...] = field(
        default=(),
        metadata={"help": "Groups of channels to measure, as in 1-6,7+9+11. If unset, the wiring's layers."},
    )


@dataclass(frozen=True)
class AccuracyOptions:
    most_steps: int = field(
        default=8,
        metadata={"help": "How many steps to compare on. They lie closer together at weak coupling."},
    )


@dataclass(frozen=True)
class InteractionOptions:
    method: Literal[tuple(INTERACTION_METHODS)] = field(  # type: ignore[valid-type]
        default="auto",
        metadata={"help": " ".join(f"{name}: {summary}." for name, summary in INTERACTION_METHODS.items())},
    )
    phases: bool = field(
        default=False, metadata={"help": "The channels are phases in radians, wrapped or not."}
    )
    harmonics: int | None = field(
        default=None, metadata={"help": f"The highest harmonic to fit, up to {MAX_HARMONICS}."}
    )
    phase_lags: bool | None = field(
        default=None, metadata={"help": "Whether to fit a phase lag in each term. If unset, auto decides."}
    )

    def __post_init__(self) -> None:
        if self.phases and self.method == "circuit":
            raise RigappError("The method circuit fits signals, so it cannot go with --phases.")
        if self.harmonics is not None and not 1 <= self.harmonics <= MAX_HARMONICS:
            raise RigappError(f"harmonics must be from 1 to {MAX_HARMONICS}, not {self.harmonics}.")


@dataclass(frozen=True)
class DynamicsOptions:
    exponents: Literal["auto", "model-free", "none"] = field(
        default="auto",
        metadata={
            "help": "How to find Lyapunov exponents. auto uses the circuit's equations where they fit, "
            "and is otherwise model-free. none saves most of the time."
        },
    )
    draw: tuple[str, ...] = field(
        default=(), metadata={"help": "The circuits that get a panel. If unset, the first twelve."}
    )


@dataclass(frozen=True)
class TwinOptions:
    coupling: float | None = field(
        default=None, metadata={"help": "The K of the recording, where the file does not say it."}
    )


@dataclass(frozen=True)
class WhatIfOptions(TwinOptions):
    add: tuple[str, ...] = field(default=(), metadata={"help": "Links to add, as in 1-5,x2-x7."})
    cut: tuple[str, ...] = field(default=(), metadata={"help": "Links to cut, as in 2-3."})
    weight: tuple[str, ...] = field(default=(), metadata={"help": "Links' new weights, as in 1-2=0.5."})
    detune: tuple[str, ...] = field(
        default=(), metadata={"help": "Circuits to make faster or slower, as in 3=+2%."}
    )


@dataclass(frozen=True)
class PredictionOptions(WhatIfOptions):
    up_to: float | None = field(
        default=None, metadata={"help": "The highest K. If unset, the sweep's, or else about 0.08."}
    )
    twin: str | None = field(
        default=None,
        metadata={
            "help": "The twin's file to compare a sweep with. If unset, one is fitted to the sweep.",
            "file": True,
        },
    )


@dataclass(frozen=True)
class TrimOptions(TwinOptions):
    since: str | None = field(
        default=None,
        metadata={"help": "An earlier twin's file or recording, to show the drift.", "file": True},
    )
    tolerance_percent: float = field(
        default=5.0, metadata={"help": "Name op-amp stages that are farther than this from the median."}
    )


_NETWORK_FILES = (".csv", ".graphml", ".hif", ".json")

STUDIES = {
    study.name: study
    for study in (
        Study(
            "infer",
            "Network",
            "Infer the wiring from the signals. Each step is analysed by itself, and the steps are pooled.",
            "rigapp.studies.networks:infer",
            NetworkOptions,
            link_method="any",
            scored=True,
            steps="one or all",
            saves=_NETWORK_FILES,
        ),
        Study(
            "health",
            "Health",
            "Find dead, clipped or otherwise faulty channels.",
            "rigapp.studies.channel_health:channel_health",
            in_report=True,
        ),
        Study(
            "synchrony",
            "Synchrony",
            "Measure synchrony against any control, and hysteresis.",
            "rigapp.studies.synchronisation:synchrony",
            SynchronyOptions,
            steps="all, one in detail",
            in_report=True,
            description="Phases were taken from the Hilbert transform of each signal less its mean. "
            "They give the order parameter of Kuramoto (1984) and each pair's phase-locking value. The "
            "synchronisation error is the mean absolute difference of two signals, each less its mean.",
            citations=("Y. Kuramoto, Chemical Oscillations, Waves, and Turbulence (Springer, 1984)",),
        ),
        Study(
            "accuracy",
            "Methods compared",
            "Compare every method of inference on one recording.",
            "rigapp.studies.accuracy:accuracy",
            AccuracyOptions,
            scored=True,
            in_report=True,
        ),
        Study(
            "layers",
            "Vote of measures",
            "Find the links on which similarity measures agree. Each measure of each observable has a vote.",
            "rigapp.studies.layering:layers",
            VoteOptions,
            link_method="similarity",
            scored=True,
            steps="one or all",
            saves=_NETWORK_FILES,
        ),
        Study(
            "track",
            "Links in time",
            "Locate the links that are cut or made during a recording.",
            "rigapp.studies.tracking:track_links",
            TrackOptions,
            link_method="any",
            steps="one",
        ),
        Study(
            "interactions",
            "Interaction type",
            "Tell pairwise from three-body coupling. The couplings are listed too.",
            "rigapp.studies.interaction_types:interactions",
            InteractionOptions,
            steps="one or all",
            saves=(".hif", ".json", ".csv"),
        ),
        Study(
            "dynamics",
            "Dynamics",
            "Frequencies, portraits, bifurcations and Lyapunov exponents.",
            "rigapp.studies.circuit_dynamics:dynamics",
            DynamicsOptions,
            steps="one or all",
        ),
        Study(
            "twin",
            "Twin",
            "Fit every circuit's equation and link. Saved as twin.toml, this twin is a rig file that "
            "simulates the bench.",
            "rigapp.studies.twin.fitting:twin",
            TwinOptions,
            saves=(".toml",),
        ),
        Study(
            "predict",
            "Prediction",
            "Predict a twin's route to synchrony. Try changes to it, or compare a sweep with it.",
            "rigapp.studies.twin.prediction:predict",
            PredictionOptions,
            takes_twin=True,
            saves=(".toml",),
        ),
        Study(
            "stability",
            "Stability",
            "Find the range of K that synchronises a twin. It comes from the master stability function.",
            "rigapp.studies.twin.master_stability:stability",
            WhatIfOptions,
            takes_twin=True,
        ),
        Study(
            "trim",
            "Trimming",
            "Tell which circuit deviates or has drifted. It names the op-amp stage, and the change of Rc "
            "that would make a periodic circuit chaotic.",
            "rigapp.studies.twin.trimming:trim",
            TrimOptions,
            takes_twin=True,
        ),
    )
}
