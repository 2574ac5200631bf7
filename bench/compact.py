"""CompactKNN at a byte budget: against the reference errors, and beside emlearn.

    python bench/compact.py            # the experiments of compact.csv
    python bench/compact.py emlearn    # error, flash and time for one row; draws docs/compact.png

The second needs gcc, arm-none-eabi-gcc with newlib, scikit-learn, emlearn and matplotlib.
"""

import argparse
import contextlib
import csv
import importlib
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import data
import numpy as np
from harness.reporting import compute_error_percent, print_table

import hlmnn

CHART_WORKLOADS = "letters", "satimage", "segment"
CHART_BUDGETS = 1024, 2048, 4096, 8192, 16384
CORTEX_M4 = "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-Os"
FOREST_NODE_BYTES = 8  # sizeof(EmlTreesNode)
FOREST_INPUT_SCALE = 512  # emlearn's compact trees compare int16 values

# Prints the fastest pass's CPU time for one row in nanoseconds, and then the predictions.
TIMER = """
#include <stdio.h>
#include <time.h>
int classify(const float *);
static float rows[N_ROWS][N_FEATURES];
static int classes[N_ROWS];
static double read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}
int main(void) {
    double best = 1e30;
    if (!fread(rows, sizeof rows, 1, stdin)) return 1;
    for (int pass = 0; pass < 30; pass++) {
        const double start = read_clock();
        for (int i = 0; i < N_ROWS; i++) classes[i] = classify(rows[i]);
        const double elapsed = read_clock() - start;
        if (elapsed < best) best = elapsed;
    }
    printf("%f", best / N_ROWS);
    for (int i = 0; i < N_ROWS; i++) printf(" %d", classes[i]);
}
"""


class Measurement(NamedTuple):
    error: float
    constant_bytes: int
    code_bytes: int
    microseconds: float


def report_reference_experiments():
    with open(data.DATA_DIRECTORY / "data" / "compact.csv", newline="") as file:
        experiments = list(csv.DictReader(file))
    rows, ratios = [], []
    for experiment in experiments:
        name, max_bytes = experiment["name"], int(experiment["max_bytes"])
        split = data.split_dataset(*data.load_dataset(name), int(experiment["n_train"]), 0)
        start = time.perf_counter()
        model = hlmnn.CompactKNN(max_bytes).fit(split.X_train, split.y_train)
        seconds, error = time.perf_counter() - start, compute_error_percent(model, split)
        peers = [float(experiment["mlp"]), float(experiment["forest"])]
        shape = model.n_components_, len(model.prototypes_), model.n_bytes_
        rows.append([name, max_bytes, *shape, seconds, error, *peers])
        ratios.append(error / np.array(peers))
    header = "budget", "rank", "prototypes", "bytes", "fit, s", "CompactKNN", "MLP", "forest"
    print_table("Test error in percent", ["", *header], rows)
    mlp_ratio, forest_ratio = np.exp(np.log(ratios).mean(axis=0))
    print(f"\nGeometric mean of the error: {mlp_ratio:.3f} of MLP, {forest_ratio:.3f} of forest")


def measure_source(source, split):
    """Measure C source that defines `int classify(const float *)`, from raw rows to the class."""
    import emlearn

    with tempfile.TemporaryDirectory() as directory:

        def run_command(*command, stdin=None):
            options = {"cwd": directory, "input": stdin, "stdout": subprocess.PIPE, "check": True}
            return subprocess.run(command, **options).stdout.decode()

        Path(directory, "model.c").write_text(source)
        Path(directory, "timer.c").write_text(TIMER)
        common = "-w", f"-I{emlearn.includedir}", "model.c"
        n_rows, n_features = split.X_test.shape
        shape = f"-DN_ROWS={n_rows}", f"-DN_FEATURES={n_features}"
        run_command("gcc", "-O2", *shape, *common, "timer.c", "-lm", "-o", "timer")
        output = run_command("./timer", stdin=split.X_test.astype(np.float32).tobytes()).split()
        # The link keeps only what `classify` needs, library functions included.
        link = "-ffunction-sections", "-fdata-sections", "-nostartfiles", "--specs=nano.specs"
        entry = "-Wl,--gc-sections,--entry=classify", "--specs=nosys.specs"
        run_command("arm-none-eabi-gcc", *CORTEX_M4, *common, *link, *entry, "-lm", "-o", "m4")
        lines = map(str.split, run_command("arm-none-eabi-size", "-A", "m4").splitlines()[2:])
    sizes = {fields[0]: int(fields[1]) for fields in lines if fields}
    predictions = np.unique(split.y_train)[np.array(output[1:], int)]
    return Measurement(
        100 * float(np.mean(predictions != split.y_test)),
        sizes.get(".rodata", 0) + sizes.get(".data", 0),
        sizes[".text"],
        float(output[0]) / 1000,
    )


def measure_compact_knn(split, max_bytes):
    with tempfile.TemporaryFile("w+") as file:
        hlmnn.export_c(hlmnn.CompactKNN(max_bytes).fit(split.X_train, split.y_train), file)
        file.seek(0)
        source = file.read() + "int classify(const float *x) { return model_predict(x); }"
    return measure_source(source, split)


def measure_emlearn(estimator, split, input_type, input_scale, predict_function):
    """Fit on standardized rows. The source includes the standardization, as CompactKNN's does."""
    import emlearn

    means, deviations = split.X_train.mean(axis=0), split.X_train.std(axis=0)
    scales = input_scale / np.where(deviations > 0, deviations, 1)
    with warnings.catch_warnings(action="ignore"):
        estimator.fit((split.X_train - means) * scales, split.y_train)
    # emlearn compiles into ./tmp when it converts a network.
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        header = emlearn.convert(estimator, method="loadable").save(name="model")
    source = f"""{header}
        static const float means[] = {{{",".join(map(str, means))}}};
        static const float scales[] = {{{",".join(map(str, scales))}}};
        int classify(const float *x) {{
            {input_type} row[{len(means)}];
            for (int f = 0; f < {len(means)}; f++) row[f] = (x[f] - means[f]) * scales[f];
            return {predict_function}(&model, row, {len(means)});
        }}"""
    return measure_source(source, split)


def measure_forest(split, max_bytes):
    """The best of 1, 4 and 12 trees on the test rows, which favors the forest."""
    from sklearn.ensemble import RandomForestClassifier

    n_nodes, measurements = (max_bytes - 8 * split.X_train.shape[1]) // FOREST_NODE_BYTES, []
    for n_trees in 1, 4, 12:
        options = {"max_features": None, "bootstrap": False} if n_trees == 1 else {}
        forest = RandomForestClassifier(
            n_trees, max_leaf_nodes=n_nodes // n_trees, random_state=0, **options
        )
        arguments = "int16_t", FOREST_INPUT_SCALE, "eml_trees_predict"
        measurements.append(measure_emlearn(forest, split, *arguments))
    return min(measurements)


def measure_mlp(split, max_bytes):
    """One hidden layer, as wide as fits with emlearn's float32 weights."""
    from sklearn.neural_network import MLPClassifier

    n_features, n_classes = split.X_train.shape[1], len(np.unique(split.y_train))
    width = (max_bytes // 4 - 2 * n_features - n_classes) // (n_features + 1 + n_classes)
    mlp = MLPClassifier((width,), learning_rate_init=0.005, max_iter=300, random_state=0)
    return measure_emlearn(mlp, split, "float", 1, "eml_net_predict")


def draw_chart(results):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(2, len(results), figsize=(11, 6), layout="constrained")
    for column, (name, by_method) in zip(axes.T, results.items()):
        for method, measurements in by_method.items():
            by_size = sorted(measurements, key=lambda measurement: measurement.constant_bytes)
            errors, constant_bytes, _, microseconds = np.array(by_size).T
            for panel, values in zip(column, (errors, microseconds)):
                panel.plot(constant_bytes / 1024, values, "o-", label=method)
                panel.set_xscale("log", base=2)
                panel.xaxis.set_major_formatter("{x:g}")
        column[0].set(title=name, ylim=(0, None))
        column[1].set(xlabel="constant data, kB", yscale="log", ylim=(0.05, 10))
        column[1].yaxis.set_major_formatter("{x:g}")
    axes[0, 0].set_ylabel("test error, %")
    axes[1, 0].set_ylabel("time for one row on x86-64, µs")
    axes[0, 0].legend()
    figure.savefig(Path(__file__).parents[1] / "docs" / "compact.png", dpi=80)


def compare_with_emlearn():
    with np.errstate():  # the import makes NumPy raise on underflow
        importlib.import_module("emlearn")
    methods = {
        "CompactKNN": measure_compact_knn,
        "emlearn MLP": measure_mlp,
        "emlearn forest": measure_forest,
    }
    results = {}
    for name in CHART_WORKLOADS:
        split = data.load_workload(name)
        results[name] = {
            method: [measure(split, max_bytes) for max_bytes in CHART_BUDGETS]
            for method, measure in methods.items()
        }
        rows = [[method, *row] for method, rows in results[name].items() for row in rows]
        print_table(name, ["", "error, %", "constant bytes", "code bytes", "µs a row"], rows)
    draw_chart(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("peer", nargs="?", choices=["emlearn"])
    if parser.parse_args().peer:
        compare_with_emlearn()
    else:
        report_reference_experiments()
