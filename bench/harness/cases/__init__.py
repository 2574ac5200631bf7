"""All speed cases, by name. Each module yields (name, Case) pairs from `generate_cases`."""

from . import default, estimators, lmnn, search, startup, sweeps, tables

CASES = {
    name: case
    for module in (lmnn, search, estimators, default, tables, startup, sweeps)
    for name, case in module.generate_cases()
}
QUICK_CASES = [
    "lmnn/iris",
    "lmnn/glass",
    "lmnn/segment",
    "knn/letters",
    "tree/100000x8",
    "pairwise/16",
    "one-row/letters",
]
