"""The verdict as one plain sentence."""

from metaopt.validation.results import BEHIND, BETTER, NO_DIFFERENCE, WORSE, Comparison, Validation

_RELATIONS = {BETTER: "better than", NO_DIFFERENCE: "no different from", WORSE: "worse than"}


def _relation(comparison: Comparison, role: str, cost: str) -> str:
    speedup, figures = comparison.speedup, f"p = {comparison.p_value:.2g}"
    if comparison.verdict == BETTER:
        ratio, unit = (speedup.time, "CPU time") if cost == "work" else (speedup.evaluations, cost)
        figures += f", speed-up {speedup.limit or 'of'} {ratio:.1f}x in {unit}"
        if speedup.interval and not speedup.limit:
            figures += ", 95% interval {:.1f} to {:.1f}".format(*speedup.interval)
        figures += f", but {speedup.time:.2g}x in CPU time" if speedup.time < 1 else ""
    if comparison.is_slower:
        figures = f"it leads at equal work, with {figures}"
        cause = f"the baseline is as good in {speedup.time:.0%} of the CPU time"
        return f"not ahead of {comparison.baseline}, the {role} ({figures}, but {cause})"
    return f"{_RELATIONS[comparison.verdict]} {comparison.baseline}, the {role} ({figures})"


def summarise(found: Validation, is_baseline: bool) -> str:
    sentences = [_verdict(found, is_baseline)]
    if found.enough_instances and not is_baseline:
        if found.evolution:
            relation = _relation(found.evolution, "hand-written start of its evolution", found.cost)
            sentences.append(f"It is {relation}.")
        if behind := [factor for factor, side in found.longer_runs.items() if side == BEHIND]:
            sentences.append(f"In runs {behind[0]} times as long it is behind {found.baseline}.")
    if found.looks > 1:
        sentences.append(
            f"The extension reuses the test set, so p-values are multiplied by {found.looks}."
        )
    return " ".join(sentences)


def _verdict(found: Validation, is_baseline: bool) -> str:
    count = found.test_instances
    if not found.enough_instances:
        return f"There are too few test instances for any verdict ({count})."
    if is_baseline and found.verdict == NO_DIFFERENCE:
        return f"No difference: no operator was found that beats {found.baseline}, so use that."
    clauses = [_relation(found, "strongest baseline", found.cost)]
    if found.general.baseline != found.baseline:
        clauses.append(_relation(found.general, "strongest general one", found.cost))
    summary = f"On {count} unseen instances the operator is {', and '.join(clauses)}."
    if found.verdict != NO_DIFFERENCE and found.mean == found.baseline_mean:
        what = "soon the runs ended" if found.entries[0].solved else "near the failed runs came"
        summary += f" The means are equal; the difference is in how {what}."
    return summary
