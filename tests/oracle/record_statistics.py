"""Keeps SciPy's answers for some lists of step times: python3 tests/oracle/record_statistics.py

It needs NumPy and SciPy, which the tests do not.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from scipy import optimize, stats


def kept(lengths: Any, warmup: int) -> Any:
    """Leaves out the slowest step if its z-score is over 3, and no other step is half as far from the median."""
    after = np.array(lengths[warmup:], dtype=float)
    excess = after - np.median(after)
    is_outlier = stats.zscore(after, ddof=1).max() > 3 and np.sum(excess >= excess.max() / 2) == 1
    return np.delete(after, after.argmax()) if is_outlier else after


def describe(values: Any) -> dict[str, float]:
    interval = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    return {
        "median_ns": np.median(values),
        "mean_ns": np.mean(values),
        "stddev_ns": stats.tstd(values),
        "low_ns": interval.low,
        "high_ns": interval.high,
        "min_ns": np.min(values),
        "max_ns": np.max(values),
    }


def steps_needed(values: Any) -> int:
    variation = stats.variation(values, ddof=1)
    counts = np.arange(30, 20_000)
    return int(counts[stats.t.ppf(0.975, counts - 1) * variation / np.sqrt(counts) <= 0.03][0])


def change(before: Any, after: Any) -> dict[str, float]:
    """Fieller's interval is found by search: the ratios that Welch's statistic just fails to reject."""
    test = stats.ttest_ind(after, before, equal_var=False)
    limit, ratio = stats.t.ppf(0.975, test.df), np.mean(after) / np.mean(before)

    def excess(factor: float) -> float:
        return float(abs(stats.ttest_ind(after, before * factor, equal_var=False).statistic) - limit)

    return {
        "change_ns": np.mean(after) - np.mean(before),
        "change_low_ns": test.confidence_interval(0.95).low,
        "change_high_ns": test.confidence_interval(0.95).high,
        "change_share": ratio - 1,
        "change_low_share": optimize.brentq(excess, 0.01, ratio) - 1,
        "change_high_share": optimize.brentq(excess, ratio, 100) - 1,
    }


def main() -> None:
    generator = np.random.default_rng(0)

    def lengths(count: int, mean: float, noise: float) -> list[int]:
        return [2 * int(half) for half in generator.lognormal(np.log(mean / 2), noise, count)]

    stalled = lengths(60, 1e6, 0.02)
    stalled[0], stalled[41] = 90_000_000, 1_500_000
    runs = {
        "two steps": (lengths(2, 1e6, 0.01), 0),
        "three steps": (lengths(3, 1.2e6, 0.02), 0),
        "short": (lengths(13, 1.1e6, 0.05), 3),
        "steady": (lengths(40, 1e6, 0.01), 10),
        "stalled": (stalled, 10),
        "noisy": (lengths(45, 0.9e6, 0.25), 10),
        "long": (lengths(250, 1.02e6, 0.04), 10),
    }
    values = {name: kept(*run) for name, run in runs.items()}
    pairs = [("two steps", "three steps"), ("steady", "short"), ("steady", "noisy"), ("stalled", "long")]
    machines = [[int(mean * pace) for pace in generator.uniform(0.98, 1.02, 40)] for mean in (1e6, 1.05e6, 0.98e6)]
    means = [np.mean(kept(machine, 10)) for machine in machines]
    assert all(len(kept(machine, 10)) == 30 for machine in machines)
    answers = {
        "scipy": scipy.__version__,
        "runs": {
            name: {
                "lengths": run,
                "warmup": warmup,
                "kept": len(values[name]),
                "needed": steps_needed(values[name]),
                "wall": describe(values[name]),
            }
            for name, (run, warmup) in runs.items()
        },
        "pairs": [{"runs": pair, "step": change(values[pair[0]], values[pair[1]])} for pair in pairs],
        "repeats": {
            "lengths": machines,
            "of_steps": describe(np.concatenate([kept(machine, 10) for machine in machines])),
            "of_means": describe(means),
        },
    }
    (Path(__file__).parent / "statistics.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
