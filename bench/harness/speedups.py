"""Speedups from the results of `runner.run_case`, as text and as a chart."""

import math
import statistics
from collections import defaultdict
from typing import NamedTuple

from .case import PRIMARY
from .runner import CHECKOUT, find_fastest_peer

FASTEST_PEER = "the fastest peer"
MEASUREMENT_FORMATS = {
    "megabytes": " {:6.0f} MB",
    "error": "  error {:5.2f}%",
    "objective": "  objective {:.6g}",
    "gap": "  certified gap {:.2f}%",
    "steps": "  {} steps",
    "fraction_of_limit": "  {:.0%} of the hardware limit",
    "python": "  under {}",
}


class Speedup(NamedTuple):
    ratio: float
    is_lower_bound: bool

    def __str__(self):
        return f"{'>' * self.is_lower_bound}{self.ratio:.2f}x"


def compute_speedups(results):
    """Return hlmnn's speedup over the fastest peer and over the checkout, where both have times."""
    if "repeats" not in results[PRIMARY]:
        return {}
    references = {FASTEST_PEER: find_fastest_peer(results), "the checkout": results.get(CHECKOUT)}
    return {
        name: Speedup(result["seconds"] / results[PRIMARY]["seconds"], "is_lower_bound" in result)
        for name, result in references.items()
        if result and "seconds" in result
    }


def print_case(case_name, results):
    speedups = (f"{speedup} {name}" for name, speedup in compute_speedups(results).items())
    print(f"{case_name}: {', '.join(speedups)}".removesuffix(": "))
    primary_seconds = results[PRIMARY]["seconds"] if "repeats" in results[PRIMARY] else math.nan
    for name, result in results.items():
        if "status" in result:
            print(f"  {name:18} {result['status']}", flush=True)
            continue
        milliseconds = f"{'>' * ('is_lower_bound' in result)}{1000 * result['seconds']:.3f}"
        line = f"  {name:18} {milliseconds:>12} ms {result['seconds'] / primary_seconds:8.2f}x"
        for key, template in MEASUREMENT_FORMATS.items():
            if result.get(key) is not None:
                line += template.format(result[key])
        print(line, flush=True)


def print_geometric_means(results_by_case):
    """Print the mean speedup of each group of cases. A group is a name's part before the slash."""
    groups = defaultdict(list)
    for case_name, results in results_by_case.items():
        for reference, speedup in compute_speedups(results).items():
            groups[case_name.partition("/")[0], reference].append(speedup)
    for (group, reference), speedups in groups.items():
        if len(speedups) > 1:
            ratios, lower_bound_flags = zip(*speedups)
            mean = Speedup(statistics.geometric_mean(ratios), any(lower_bound_flags))
            print(f"{group}, geometric mean of {len(ratios)} cases: {mean} {reference}")


def draw_chart(results_by_case, path):
    """Draw each case's speedup over its fastest peer. Without any, write no file."""
    from matplotlib import pyplot

    speedups = {
        case_name: speedup
        for case_name, results in results_by_case.items()
        if (speedup := compute_speedups(results).get(FASTEST_PEER))
    }
    if not speedups:
        return
    figure, ax = pyplot.subplots(figsize=(8, 1 + 0.25 * len(speedups)), layout="constrained")
    bars = ax.barh(list(speedups), [speedup.ratio - 1 for speedup in speedups.values()], left=1)
    ax.bar_label(bars, list(map(str, speedups.values())), padding=3)
    ax.set(xscale="log", xlabel="speedup over the fastest peer", ylim=(len(speedups), -1))
    ax.margins(x=0.1)
    figure.savefig(path)
