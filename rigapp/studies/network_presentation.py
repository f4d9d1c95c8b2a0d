"""The network of a recording in sentences and tables."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from rigapp.studies.network_figures import directions
from rigapp.studies.presentation import Presentation, Table
from rigapp.studies.results import left_out_sentences
from rigapp.studies.steps import step_table
from rigapp.studies.wording import counted, named_links, number

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy

_MOST_LISTED = 60
"""More links than this are named in a sentence, and their table is a detail."""
_STEP_COLUMNS = {
    "method": "method",
    "verdict": "verdict",
    "link_count": "links",
    "measured_coupling_per_s": "strength (1/s)",
    "tpr": "TPR",
    "fpr": "FPR",
    "auc": "AUC",
}


def of_network(study: "NetworkStudy") -> Presentation:
    links = _link_table(study)
    as_intended = study.wiring_check.ok if study.wiring_check else not (study.score and study.score.errors)
    return Presentation(
        headline=headline(study),
        sentences=[*_evidence(study), *_pairs(study, listed=links is not None and not links.detail)],
        items=[item for item in (links, _score_table(study)) if item],
        notes=list(_undetermined_steps(study)) if len(study.steps) > 1 else [],
        doubtful=study.verdict != "ok" or not as_intended or study.cut is not None,
    )


def with_steps(study: "NetworkStudy") -> Presentation:
    shown = of_network(study)
    if len(study.steps) == 1:
        return shown
    table = step_table(study.to_rows(), study.steps, _STEP_COLUMNS)
    # Where one fit has seen all the steps, what each shows alone would only bury the result.
    return replace(
        shown, items=[*shown.items, replace(table, detail=study.steps[0].trials == len(study.steps))]
    )


def headline(study: "NetworkStudy") -> str:
    if study.verdict != "ok":
        sure = f", with {counted(len(study.sure_links), 'sure link')}" * bool(study.sure_links)
        return f"Undetermined{sure}. {study.reason}"
    found = f"{counted(len(study.links), 'link')} among {counted(len(study.channels), 'channel')}"
    if study.functional:
        return f"A functional network of {found}: similar signals, which need not be wired together."
    if _faults(study):
        return f"{found}, not as intended."
    wrong = {label.step for label in study.pooled.wrong_labels}
    if doubted := sum(step.doubt is not None or k in wrong for k, step in enumerate(study.steps)):
        return f"{found}, but the settings of {counted(doubted, 'step')} are in doubt."
    if study.pooled.changes:
        return f"{found}, but not all of them at every step."
    return f"{found}, exactly as intended." if study.wiring_check else f"{found}."


def method_table(name: str, column: str, studies: Mapping[str, "NetworkStudy"], caption: str = "") -> Table:
    """The pooled result of each of several methods on one recording."""
    header = [column, "verdict", "steps decided", "sure links"]
    rows: list[list[object]] = []
    for label, study in studies.items():
        rows.append([label, study.verdict, len(study.decided), len(study.sure_links)])
        if score := study.score:
            missing = score.false_negatives if study.verdict == "ok" else None
            rows[-1] += [missing, score.false_positives, score.auc]
    header += ["missing", "extra", "AUC"] * (len(rows[0]) > len(header))
    return Table(name=name, title=f"The result of each {column}", caption=caption, header=header, rows=rows)


def _faults(study: "NetworkStudy") -> list[str]:
    """The findings of the wiring check, less those that the warnings and the headline hold."""
    findings = study.wiring_check.findings[study.verdict != "ok" :] if study.wiring_check else []
    return [finding for finding in findings if finding not in study.pooled.warnings]


def _evidence(study: "NetworkStudy") -> Iterator[str]:
    """Yield what a reader needs in order to trust the headline, and to act on it."""
    yield from _faults(study)
    named = study.pooled.left_out if study.wiring_check and study.verdict == "ok" else {}
    yield from left_out_sentences(
        {s.position: {k: why for k, why in s.left_out.items() if k not in named} for s in study.steps}
    )
    used = [study.steps[k] for k in study.pooled.steps_used] or study.steps
    choice = next((step.choice for step in used if step.method == study.method and step.choice), "")
    yield f"Method: {study.method}. {choice}".strip()
    if study.cut is not None:
        yield f"The threshold was {study.cut_origin}, at a score of {number(study.cut)}."
    if (trials := max(step.trials for step in study.steps)) > 1:
        yield f"Up to {trials} steps at one setting were fitted together, as trials."
    elif len(study.steps) > 1 and study.verdict == "ok":
        pooled = f"Pooled from {len(study.pooled.steps_used)} of {counted(len(study.steps), 'step')}"
        failed = len(study.failures)
        others = {"undetermined": len(study.steps) - len(study.decided) - failed, "failed": failed}
        yield pooled + "".join(f"; {count} {what}" for what, count in others.items() if count) + "."
    if study.pooled.strengths is not None and len(used) > 1 and study.sure_links:
        strongest = max(step.coupling or 0 for step in used) * (len(study.pooled.layers) < 2)
        value = f", K = {number(strongest)}" if strongest else ""
        yield f"Strengths are those at the strongest coupling used{value}."
    if study.score and study.verdict == "ok":
        score = study.score
        yield (
            f"Against the intended wiring: {score.false_negatives} missing and {score.false_positives} "
            f"extra; TPR {number(score.tpr)}, FPR {number(score.fpr)}, "
            f"MCC {number(score.mcc)}, AUC {number(score.auc)}."
        )
    elif study.score and study.sure_links:
        yield f"Of the sure links, {study.score.true_positives} are in the intended wiring."


def _pairs(study: "NetworkStudy", *, listed: bool) -> Iterator[str]:
    """Yield what is known of each pair: sure, open or ruled out."""
    if study.sure_links and not listed:
        kind = "Links" if study.verdict == "ok" else "Sure links"
        yield f"{kind}: {named_links(study.sure_links, study.channels)}"
    if study.open_pairs and (study.sure_links or study.ruled_out):
        few = len(study.open_pairs) <= _MOST_LISTED
        pairs = (
            named_links(study.open_pairs, study.channels) if few else counted(len(study.open_pairs), "pair")
        )
        yield f"Open, neither shown nor ruled out: {pairs}"
    seen = math.comb(len(study.channels) - len(study.pooled.left_out), 2)
    if study.ruled_out and len(study.sure_links) + len(study.open_pairs) < seen:
        yield f"The other pairs are ruled out. {study.ruled_out}"


def _link_table(study: "NetworkStudy") -> Table | None:
    """Each sure link's direction, and its strength, lag and p-value in each, where the method gives them."""
    names, arrows = study.channels, study.directed_links
    strengths, errors = study.pooled.strengths, study.pooled.errors
    rows: list[dict[str, object]] = []
    for (a, b), ways in directions(study.sure_links, arrows).items():
        if ways == [(b, a)]:
            a, b = b, a
        row: dict[str, object] = {"A": names[a], "B": names[b]}
        if arrows:
            row["direction"] = ("not sure", "A into B", "both")[len(ways)]
        if strengths is not None and errors is not None:
            for title, cell in (("A into B (1/s)", (b, a)), ("B into A (1/s)", (a, b))):
                row[title] = f"{number(strengths[cell])} ± {errors[cell]:.2g}"
        for title, matrix in (("lag (s)", study.lags_s), ("p", study.p_values)):
            if matrix is not None and (title == "p" or matrix.any()):
                values = [float(matrix[way[::-1]]) for way in ways or ((a, b), (b, a))]
                row[title] = ", ".join(dict.fromkeys(map(_p_value if title == "p" else number, values)))
        rows.append(row)
    if not rows or len(rows[0]) == 2:
        return None
    return Table(
        name="links",
        title="Each link",
        caption="Of two values, the first is for A into B. p is not corrected for the number of pairs.",
        header=list(rows[0]),
        rows=[list(row.values()) for row in rows],
        detail=len(rows) > _MOST_LISTED,
    )


def _p_value(p: float) -> str:
    """No test's assumptions hold so far into the tail that smaller values could be told apart."""
    return "<1e-15" if p < 1e-15 else f"{p:.1g}"


def _score_table(study: "NetworkStudy") -> Table | None:
    if study.verdict != "ok" or not (score := study.score):
        return None
    return Table(
        name="score",
        title="Against the intended wiring",
        caption=f"Threshold {study.cut_origin}: not a blind result."
        if study.cut_origin
        else "Inferred blind.",
        header=["TPR", "FPR", "AUC", "missing", "extra", "MCC"],
        rows=[[score.tpr, score.fpr, score.auc, score.false_negatives, score.false_positives, score.mcc]],
        detail=True,
    )


def _undetermined_steps(study: "NetworkStudy") -> Iterator[str]:
    """A run of such steps is told by its first. A trial need decide nothing by itself."""
    for (told, _), run in groupby(study.steps, lambda s: (s.verdict != "ok" and s.trials == 1, s.failed)):
        first, *others = run
        if told and others:
            yield f"Steps {first.position + 1} to {others[-1].position + 1}. At the first: {first.reason}"
        elif told:
            yield f"Step {first.position + 1}: {first.reason}"
