"""The verdict as one plain sentence."""

from metaopt.validation.results import BETTER, NO_DIFFERENCE, WORSE, Comparison

_RELATIONS = {BETTER: "better than", NO_DIFFERENCE: "no different from", WORSE: "worse than"}


def _relation(comparison: Comparison, role: str, cost: str) -> str:
    speedup, figures = comparison.speedup, f"p = {comparison.p_value:.2g}"
    if comparison.verdict == BETTER:
        ratio, unit = (speedup.time, "CPU time") if cost == "work" else (speedup.evaluations, cost)
        figures += f", speed-up {speedup.limit or 'of'} {ratio:.1f}x in {unit}"
        figures += f", but {speedup.time:.2g}x in CPU time" if speedup.time < 1 else ""
    if comparison.is_slower:
        figures = f"it leads at equal work, with {figures}"
        cause = f"the baseline is as good in {speedup.time:.0%} of the CPU time"
        return f"not ahead of {comparison.baseline}, the {role} ({figures}, but {cause})"
    return f"{_RELATIONS[comparison.verdict]} {comparison.baseline}, the {role} ({figures})"


def summarise(
    overall: Comparison, general: Comparison, cost: str, is_baseline: bool, looks: int
) -> str:
    reuse = f" The extension reuses the test set, so p-values are multiplied by {looks}."
    return _verdict(overall, general, cost, is_baseline) + (reuse if looks > 1 else "")


def _verdict(overall: Comparison, general: Comparison, cost: str, is_baseline: bool) -> str:
    count = overall.test_instances
    if not overall.enough_instances:
        return f"There are too few test instances for any verdict ({count})."
    if is_baseline and overall.verdict == NO_DIFFERENCE:
        return f"No difference: no operator was found that beats {overall.baseline}, so use that."
    clauses = [_relation(overall, "strongest baseline", cost)]
    if general.baseline != overall.baseline:
        clauses.append(_relation(general, "strongest general one", cost))
    summary = f"On {count} unseen instances the operator is {', and '.join(clauses)}."
    if overall.verdict != NO_DIFFERENCE and overall.mean == overall.baseline_mean:
        summary += " The means are equal; the difference is in how near the failed runs came."
    return summary
