"""Real data sets from the directory HLMNN_DATA, and generated ones."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

DATA_DIRECTORY = Path(
    os.environ.get("HLMNN_DATA") or Path(__file__).resolve().parents[2] / "shared"
)

# n_train, n_test, n_features (after PCA, for those in PCA_WORKLOADS) and n_classes.
WORKLOADS = {
    "iris": (105, 45, 4, 3),
    "wine": (125, 53, 13, 3),
    "balance": (465, 160, 4, 3),
    "glass": (140, 74, 9, 6),
    "orl": (320, 80, 50, 40),
    "vehicle": (592, 254, 18, 4),
    "segment": (1540, 770, 19, 7),
    "satimage": (4435, 2000, 36, 6),
    "letters": (14000, 6000, 16, 26),
    "isolet": (6238, 1559, 172, 26),
    "mnist": (60000, 10000, 164, 10),
}
PCA_WORKLOADS = ("orl", "isolet", "mnist")
PRESPLIT_WORKLOADS = ("isolet", "mnist")


class Split(NamedTuple):
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def has_data_directory() -> bool:
    return (DATA_DIRECTORY / "data" / "suite.csv").exists()


def read_suite() -> dict[str, dict[str, float]]:
    """Read each data set's accuracy protocol and the peers' mean errors in percent."""
    if not has_data_directory():
        raise SystemExit(f"No data sets in {DATA_DIRECTORY}. Set HLMNN_DATA; see docs/data.md.")
    with open(DATA_DIRECTORY / "data" / "suite.csv", newline="") as file:
        rows = {row.pop("name"): row for row in csv.DictReader(file)}
    return {name: {key: float(cell) for key, cell in row.items()} for name, row in rows.items()}


def load_dataset(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Load X and y from data/`name`.npz; `name` may include a subdirectory."""
    with np.load(DATA_DIRECTORY / "data" / f"{name}.npz") as arrays:
        return arrays["X"].astype(np.float64), arrays["y"]


def split_dataset(
    X: np.ndarray, y: np.ndarray, n_train: int, seed: int | None, n_components: int = 0
) -> Split:
    """Shuffle unless `seed` is None, split, and apply PCA unless `n_components` is 0."""
    order = np.arange(len(X)) if seed is None else np.random.default_rng(seed).permutation(len(X))
    X_train, X_test = X[order[:n_train]], X[order[n_train:]]
    if n_components:
        mean = X_train.mean(axis=0)
        X_train, X_test = X_train - mean, X_test - mean
        if len(X_train) > X_train.shape[1]:
            axes = np.linalg.eigh(X_train.T @ X_train)[1][:, ::-1][:, :n_components]
        else:
            axes = np.linalg.svd(X_train, full_matrices=False)[2][:n_components].T
        X_train, X_test = X_train @ axes, X_test @ axes
    return Split(X_train, y[order[:n_train]], X_test, y[order[n_train:]])


def load_suite_splits(name: str, max_splits: int | None = None) -> Iterator[Split]:
    protocol, (X, y) = read_suite()[name], load_dataset(name)
    for seed in range(int(protocol["splits"]))[:max_splits]:
        yield split_dataset(X, y, int(protocol["n_train"]), seed, int(protocol["pca"]))


def standardize_split(split: Split) -> Split:
    mean, deviation = split.X_train.mean(axis=0), split.X_train.std(axis=0)
    deviation[deviation == 0] = 1
    return split._replace(
        X_train=(split.X_train - mean) / deviation, X_test=(split.X_test - mean) / deviation
    )


def load_workload(name: str) -> Split:
    """Load a speed workload, or generate clusters of its shape if there is no data directory."""
    n_train, n_test, n_features, n_classes = WORKLOADS[name]
    if not has_data_directory():
        return make_clusters(n_train, n_test, n_features, n_classes)
    seed = None if name in PRESPLIT_WORKLOADS else 0
    return split_dataset(*load_dataset(name), n_train, seed, n_features * (name in PCA_WORKLOADS))


def make_clusters(
    n_train: int, n_test: int, n_features: int, n_classes: int, class_separation: float = 4.0
) -> Split:
    """Generate unit Gaussians whose centers have the RMS distance `class_separation`."""
    generator = np.random.default_rng(0)
    centers = generator.normal(size=(n_classes, n_features))
    centers *= class_separation / np.sqrt(2 * centers.var(axis=0, ddof=1).sum())
    y = np.arange(n_train + n_test) % n_classes
    return split_dataset(centers[y] + generator.normal(size=(len(y), n_features)), y, n_train, 0)


def make_uniform(n_train: int, n_test: int, n_features: int, n_classes: int = 2) -> Split:
    """Generate uniform rows in the unit cube, with random labels."""
    generator, n_rows = np.random.default_rng(0), n_train + n_test
    X, y = generator.random((n_rows, n_features)), generator.integers(n_classes, size=n_rows)
    return split_dataset(X, y, n_train, None)
