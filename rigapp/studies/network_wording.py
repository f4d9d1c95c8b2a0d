"""What was found in a recording, in the sentences and tables of the command line and the report."""

from collections.abc import Iterator, Mapping

from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.wording import Table, aligned, counted, named_links, number, title_line

_LINKS_IN_A_TERMINAL = 60


def headline(study: NetworkStudy) -> str:
    if study.verdict != "ok":
        return f"Undetermined. {study.reason}"
    found = f"{counted(len(study.links), 'link')} among {counted(len(study.channels), 'channel')}"
    if study.functional:
        return f"A functional network of {found}: similar signals, which need not be wired together."
    if study.wiring_check is None:
        return f"{found}."
    return f"{found}, {'exactly' if study.wiring_check.ok else 'not'} as intended."


def evidence(study: NetworkStudy) -> Iterator[str]:
    """Yield what a reader needs in order to trust the headline, and to act on it."""
    if study.wiring_check and study.verdict == "ok":
        yield from study.wiring_check.findings
    else:
        yield from study.pooled.left_out.values()
    used = [study.steps[k] for k in study.pooled.steps_used] or study.steps
    choice = next((step.choice for step in used if step.method == study.method and step.choice), "")
    yield f"Method: {study.method}. {choice}".strip()
    if study.cut is not None:
        yield f"The threshold was {study.cut_origin}, at a score of {number(study.cut)}."
    if len(study.steps) > 1 and study.verdict == "ok":
        pooled = f"Pooled from {len(study.pooled.steps_used)} of {counted(len(study.steps), 'step')}"
        failed = len(study.failures)
        others = {"undetermined": len(study.steps) - len(study.decided) - failed, "failed": failed}
        yield pooled + "".join(f"; {count} {what}" for what, count in others.items() if count) + "."
    if study.score and study.verdict == "ok":
        score = study.score
        yield (
            f"Against the intended wiring: {score.false_negatives} missing and {score.false_positives} "
            f"extra; TPR {number(score.tpr)}, FPR {number(score.fpr)}, "
            f"MCC {number(score.mcc)}, AUC {number(score.auc)}."
        )


def step_table(study: NetworkStudy) -> Table:
    """The columns of `to_rows` that fit on a line, less those that are empty."""
    rows = study.to_rows()
    titles = {
        "step": "step",
        "tap": "tap",
        "coupling": "K",
        "method": "method",
        "verdict": "verdict",
        "link_count": "links",
        "measured_coupling_per_s": "strength (1/s)",
        "tpr": "TPR",
        "fpr": "FPR",
        "auc": "AUC",
    }
    shown = [name for name in titles if any(row[name] is not None for row in rows)]
    return [titles[name] for name in shown], [[row[name] for name in shown] for row in rows]


def link_table(study: NetworkStudy) -> Table | None:
    """Each link's strength in both directions, where the method measures that."""
    strengths, errors, names = study.pooled.strengths, study.pooled.errors, study.channels
    if strengths is None or errors is None or not study.links:
        return None
    return ["A", "B", "A into B (1/s)", "B into A (1/s)"], [
        [names[i], names[j], *(f"{number(strengths[k])} ± {errors[k]:.2g}" for k in ((j, i), (i, j)))]
        for i, j in study.links
    ]


def method_table(studies: Mapping[str, NetworkStudy]) -> Table:
    """The pooled result of each of several methods on one recording."""
    header = ["method", "verdict", "steps decided", "links"]
    rows: list[list[object]] = []
    for name, study in studies.items():
        ok, score = study.verdict == "ok", study.score
        rows.append([name, study.verdict, len(study.decided), len(study.links) if ok else None])
        if score:
            counts = [score.false_negatives, score.false_positives] if ok else [None, None]
            rows[-1] += [*counts, score.auc]
    return header + ["missing", "extra", "AUC"] * (len(rows[0]) > len(header)), rows


def doubts(study: NetworkStudy) -> Iterator[str]:
    """Yield why steps are undetermined. A run of such steps is told by its first."""
    runs: list[list[int]] = []
    for k, step in enumerate(study.steps):
        if step.verdict != "ok":
            if runs and runs[-1][-1] == k - 1 and step.failed == study.steps[k - 1].failed:
                runs[-1].append(k)
            else:
                runs.append([k])
    for run in runs:
        first, last = study.steps[run[0]], study.steps[run[-1]]
        if first is last:
            yield f"Step {first.position + 1}: {first.reason}"
        else:
            yield f"Steps {first.position + 1} to {last.position + 1}. At the first: {first.reason}"


def describe(study: NetworkStudy) -> Iterator[str]:
    """Yield the lines that `rigapp infer` prints."""
    yield title_line(study.path, study.simulated)
    yield headline(study)
    yield from evidence(study)
    strengths = link_table(study)
    if strengths and len(study.links) <= _LINKS_IN_A_TERMINAL:
        yield from ("", *aligned(*strengths))
    elif study.links:
        yield f"Links: {named_links(study.links, study.channels)}"
    if len(study.steps) > 1:
        yield from ("", *aligned(*step_table(study)), *doubts(study))
