"""The experiments of Chen and Sun (2010). docs/paper.md says which claims reproduce."""

import argparse
import time
from functools import partial

import data
import numpy as np
from harness.reporting import compute_error_percent, format_mean_and_standard_error, print_table

import hlmnn

SETS = {"faces": "orl", "segment": "segment", "glass": "glass", "balance": "balance"}
METHODS = {
    "kNN": hlmnn.KNN,
    "LMNN": partial(hlmnn.LMNN, shrinkage=0),
    **{f"z = {z}": partial(hlmnn.HLMNN.as_published, z) for z in (0.01, 0.1, 1, "auto")},
}


def measure_error_and_time(make_estimator, splits):
    """Return the formatted test error and median fit time in milliseconds."""
    errors, times = [], []
    for split in splits:
        start = time.perf_counter()
        model = make_estimator().fit(split.X_train, split.y_train)
        times.append(1000 * (time.perf_counter() - start))
        errors.append(compute_error_percent(model, split))
    return format_mean_and_standard_error(errors), f"{np.median(times):.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, help="maximum number of splits for each set")
    max_splits = parser.parse_args().splits
    print(hlmnn.backend_info())
    errors, times = [], []
    for title, name in SETS.items():
        splits = list(data.load_suite_splits(name, max_splits))
        results = [
            measure_error_and_time(make_estimator, splits) for make_estimator in METHODS.values()
        ]
        errors.append([title, *(result[0] for result in results)])
        times.append([title, *(result[1] for result in results)])
    print_table("Test error in percent, with its standard error", ["", *METHODS], errors)
    print_table("Fit time in milliseconds", ["", *METHODS], times)

    splits = list(data.load_suite_splits("balance", max_splits))
    overlap = np.mean(
        [hlmnn.overlap_ratios(split.X_train, split.y_train) for split in splits], axis=0
    )
    classes = np.unique(splits[0].y_train).tolist()
    rows = [[label, *ratios] for label, ratios in zip(classes, overlap)]
    print_table("Mean overlap ratios on balance", ["", *classes], rows)


if __name__ == "__main__":
    main()
