"""Test errors over the suites of data sets. docs/accuracy.md gives the protocol and the figures."""

import argparse
import io
import sys

import data
import numpy as np
from harness import baselines, suites
from harness.reporting import compute_error_percent, print_table

import hlmnn

MIN_PROBABILITY = 1e-3  # without a floor, one unanimous wrong vote makes kNN's loss infinite
VOTES = "hierarchy", "smooth", "binned"


def compute_log_loss(model, split):
    is_true = model.classes_ == split.y_test[:, None]
    probabilities = (model.predict_proba(split.X_test) * is_true).sum(axis=1)
    return -np.log(np.maximum(probabilities, MIN_PROBABILITY)).mean()


def bind_estimator(make_estimator, **options):
    return lambda X, y: make_estimator(**options).fit(X, y)


def measure_split(methods, split):
    """Return each method's error and log loss, and HLMNN's vote weights and out-of-fold errors."""
    results = {}
    for name, fit in methods.items():
        model = fit(split.X_train, split.y_train)
        results[name] = compute_error_percent(model, split)
        results[f"{name} loss"] = compute_log_loss(model, split)
        if name == "HLMNN":
            results["combined"] = 100 * model.out_of_fold_error_
            for vote, error in zip(VOTES, model._stack.vote_errors):
                results |= {vote: 100 * error, f"{vote} weight": model.vote_weights_[vote]}
    return results


def measure_suite(methods, protocols, load_splits, options):
    """Return {set: {column: mean over the splits}}, with the protocol's recorded columns."""
    means = {}
    for name, protocol in protocols.items():
        if not options.sets or {name, name.partition(":")[0]} & set(options.sets):
            print(name, end=" ", file=sys.stderr, flush=True)
            results = [measure_split(methods, split) for split in load_splits(name)]
            means[name] = protocol | {key: np.mean([r[key] for r in results]) for key in results[0]}
    return means


def print_columns(title, means, columns, references=()):
    """End with each column's geometric mean ratio to each reference column."""
    values = np.array([[row[column] for column in columns] for row in means.values()], float)
    rows = [[name, *row] for name, row in zip(means, values)]
    for reference in references if means else ():
        ratios = values / [[row[reference]] for row in means.values()]
        ratios = np.prod(ratios, axis=0) ** (1 / len(ratios))
        rows.append([f"ratio to {reference}", *(f"{ratio:.3f}" for ratio in ratios)])
    print_table(title, ["", *columns], rows)


def add_minimum(means, name, columns):
    for row in means.values():
        row[name] = min(row[column] for column in columns)


def print_votes(means):
    columns = [f"{vote} weight" for vote in VOTES] + [*VOTES, "combined"]
    print_columns("Vote weights, and out-of-fold error in percent", means, columns)


def measure_numeric_suite(methods, options, preprocess=lambda split: split):
    def load_splits(name):
        return map(preprocess, data.load_suite_splits(name, options.splits))

    return measure_suite(methods, data.read_suite(), load_splits, options)


def get_table_methods(options):
    lightgbm = {"LightGBM": baselines.fit_tuned_lightgbm} if options.lightgbm else {}
    return {"HLMNN": bind_estimator(hlmnn.HLMNN)} | lightgbm


def report_tables(options):
    protocols, methods = suites.read_table_suite(), get_table_methods(options)

    def load_splits(name):
        seeds = range(int(protocols[name]["splits"]))[: options.splits]
        return (suites.load_table_split(name, seed) for seed in seeds)

    means = measure_suite(methods, protocols, load_splits, options)
    add_minimum(means, "best peer", suites.TABLE_PEERS)
    columns = [*methods, *suites.TABLE_PEERS, "best peer"]
    print_columns("Tables: test error in percent", means, columns, ["lightgbm", "best peer"])
    losses = [f"{name} loss" for name in methods]
    print_columns("Tables: log loss", means, losses, losses[1:])
    print_votes(means)


def report_numeric(options):
    methods = {name: bind_estimator(getattr(hlmnn, name)) for name in ("KNN", "LMNN", "HLMNN")}
    means, peers = measure_numeric_suite(methods, options), ["pylmnn", "best_peer", "svm"]
    print_columns("Numeric sets: test error in percent", means, [*methods, *peers], ["best_peer"])
    print_columns("Numeric sets: log loss", means, [f"{name} loss" for name in methods])
    print_votes(means)


def report_embeddings(options):
    methods, protocols = {"HLMNN": bind_estimator(hlmnn.HLMNN)}, suites.read_embedding_suite()
    means = measure_suite(
        methods, protocols, lambda name: [suites.load_embedding_split(name)], options
    )
    add_minimum(means, "best peer", ["logistic", "svm"])
    columns = ["HLMNN", "logistic", "svm", "best peer"]
    print_columns("Embeddings: test error in percent", means, columns, ["best peer"])
    print_votes(means)


def report_large(options):
    def load_splits(name):
        return [suites.load_table_split(name) if name == "adult" else data.load_workload(name)]

    protocols = {name: {} for name in ("adult", "letters", "isolet", "mnist")}
    means = measure_suite({"HLMNN": bind_estimator(hlmnn.HLMNN)}, protocols, load_splits, options)
    print_columns("Large sets: test error in percent", means, ["HLMNN", "HLMNN loss"])
    print_votes(means)


def report_imbalance(options):
    split, rows = suites.load_table_split("mammography"), []
    for class_weight in None, "balanced":
        model = hlmnn.HLMNN(class_weight=class_weight).fit(split.X_train, split.y_train)
        is_correct = model.predict(split.X_test) == split.y_test
        recalls = [is_correct[split.y_test == label].mean() for label in model.classes_]
        rows.append([class_weight, *(f"{value:.3f}" for value in (*recalls, np.mean(recalls)))])
    header = ["class_weight", "recall of negatives", "recall of positives", "balanced accuracy"]
    print_table("mammography", header, rows)


def report_novelty(options):
    unknown, rows = suites.load_embedding_array("clinc150", "X_oos").astype(np.float64), []
    for name in "clinc150:10", "clinc150:0":
        split = suites.load_embedding_split(name)
        model = hlmnn.HLMNN().fit(split.X_train, split.y_train)
        threshold = np.quantile(model.compute_novelty(split.X_test), 0.95)
        rows.append([name, 100 * np.mean(model.compute_novelty(unknown) > threshold)])
    print_table("Unknown queries rejected at 95 % recall", ["", "percent"], rows)


def report_family(options):
    methods = {
        "KNN": bind_estimator(hlmnn.KNN),
        "ENN": bind_estimator(hlmnn.ENN),
        "LMNN, 4 passes, energy": bind_estimator(hlmnn.LMNN, n_passes=4, decision="energy"),
        "NCA": bind_estimator(hlmnn.NCA),
        "scikit-learn NCA": baselines.fit_standardized_sklearn_nca,
    }
    means = measure_numeric_suite(methods, options)
    print_columns("The other methods: test error in percent", means, [*methods], ["best_peer"])


def report_prototypes(options):
    methods = {
        "KNN": bind_estimator(hlmnn.KNN),
        "BoostedPrototypes": bind_estimator(hlmnn.BoostedPrototypes),
        "random subset": baselines.fit_random_subset,
        "K-means centers": baselines.fit_class_centroids,
    }
    means = measure_numeric_suite(methods, options, data.standardize_split)
    print_columns("Prototypes: test error in percent", means, [*methods], ["best_peer"])


def report_classes(options):
    rows = []
    for n_classes in 100, 200, 400, 800:
        split, file = (
            data.make_clusters(15 * n_classes, 5 * n_classes, 32, n_classes, 8),
            io.BytesIO(),
        )
        models = [model.fit(split.X_train, split.y_train) for model in (hlmnn.KNN(), hlmnn.HLMNN())]
        hlmnn.save(models[-1], file)
        errors = [compute_error_percent(model, split) for model in models]
        rows.append([f"{n_classes} classes", *errors, file.tell() / split.X_train.nbytes])
    print_table("Gaussian classes", ["", "KNN error", "HLMNN error", "file size / X's"], rows)


SUITES = {
    "tables": report_tables,
    "numeric": report_numeric,
    "embeddings": report_embeddings,
    "large": report_large,
    "imbalance": report_imbalance,
    "novelty": report_novelty,
    "family": report_family,
    "prototypes": report_prototypes,
    "classes": report_classes,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--suites", nargs="+", choices=SUITES, default=SUITES, help="(default: all)"
    )
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="such as churn or clinc150:5")
    parser.add_argument("--splits", type=int, help="at most so many of each set")
    parser.add_argument("--lightgbm", action="store_true", help="also tune LightGBM on the tables")
    options = parser.parse_args()
    for name in options.suites:
        try:
            SUITES[name](options)
        except ImportError as error:
            print(f"\nThe suite {name!r} needs {error.name}, which is missing.")


if __name__ == "__main__":
    main()
