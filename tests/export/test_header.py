"""The header's text, its sizes, and what `export_c` refuses."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.c_targets import CORTEX_M4, WARNINGS, Job, run_headers, run_tool
from support.datasets import make_blobs

import hlmnn
from hlmnn._algorithms.common.packing import pack_table
from hlmnn._export.text import make_unique

FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "models" / "v1"
SPECIAL_TEXTS = [
    'a"b',
    "*/ x /*",
    "back\\",
    "??/",
    "??=",
    "é漢😀",
    "1\n#error",
    "hl_x",
    "\x017",
    "%s",
]


def run_model(directory, model, inputs, **options):
    hlmnn.export_c(model, directory / "model.h", **options)
    return run_headers(directory, {"model": Job(inputs, len(model.classes_))})["model"]


def run_program(directory, body, compiler="gcc", *flags):
    source = f'#include "model.h"\n#include <stdio.h>\nint main(void) {{ {body}\n}}\n'
    (directory / "main.c").write_text(source)
    run_tool(directory, compiler, "-std=c99", *WARNINGS, *flags, "main.c", "-o", "program")
    return run_tool(directory, str(directory / "program"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_user_text_stays_text(tmp_path, compiler):
    texts = SPECIAL_TEXTS * 3
    frame = pd.DataFrame(dict.fromkeys(SPECIAL_TEXTS, texts))
    model = hlmnn.KNN(1).fit(frame, texts)
    hlmnn.export_c(model, tmp_path / "model.h")
    body = """for (int c = 0; model_get_class_name(c); c++) printf("%s|", model_get_class_name(c));
        if (model_get_class_name(-1)) return 1;"""
    assert run_program(tmp_path, body, compiler).decode().split("|")[:-1] == sorted(SPECIAL_TEXTS)
    macros = re.findall(r"#define (MODEL_C\w+)", (tmp_path / "model.h").read_text("ascii"))
    constants = [name for name in macros if name.startswith(("MODEL_COLUMN", "MODEL_CATEGORY"))]
    assert len(set(constants)) == len(SPECIAL_TEXTS) * (1 + len(SPECIAL_TEXTS))


def test_generated_constants_name_columns_and_categories(tmp_path):
    frame = pd.DataFrame({"Größe (cm)": [1.0, 2, 3] * 2, "job": ["a b", "a-b", "née"] * 2})
    hlmnn.export_c(hlmnn.KNN(1).fit(frame, [0, 1, 2] * 2), tmp_path / "model.h")
    body = """float row[MODEL_N_FEATURES];
        const float jobs[] = {MODEL_CATEGORY_JOB_NEE,
            MODEL_CATEGORY_JOB_A_B_2, MODEL_CATEGORY_JOB_A_B};
        row[MODEL_COLUMN_GROSSE_CM] = MODEL_MISSING;
        for (int i = 0; i < 3; i++)
            row[MODEL_COLUMN_JOB] = jobs[i], printf("%d", model_predict(row));"""
    assert run_program(tmp_path, body, "gcc", "-O2", "-ffast-math") == b"210"


@given(st.lists(st.sampled_from(["A", "A_2", "A_3", "A_2_2", "B"])))
def test_make_unique_keeps_first_occurrences(identifiers):
    unique = make_unique(identifiers)
    assert len(set(unique)) == len(identifiers)
    assert all(unique[identifiers.index(name)] == name for name in identifiers)


@given(
    st.lists(st.sampled_from([0, 1, 2, -129, 70000]), min_size=1, max_size=60)
    | st.lists(st.sampled_from([0.0, 0.1, 0.5, 300.0, 1e300]), min_size=1, max_size=60)
)
def test_packed_table_is_lossless(values):
    table = pack_table(np.array(values), np.float64)
    if table.codes is not None:
        unpacked = table.values[table.codes]
    else:
        unpacked = table.values if len(table.values) else np.arange(len(values))
    assert np.broadcast_to(unpacked, len(values)).tolist() == values


def test_compact_model_fits_its_budget_on_cortex_m4(tmp_path):
    X, y = make_blobs(400, 12, 10)
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(list("abc"))[y % 3])
    frame.loc[::9, "x0"] = np.nan
    model = hlmnn.CompactKNN(600).fit(frame, y)
    report = hlmnn.export_c(model, tmp_path / "model.h")
    (tmp_path / "main.c").write_text(
        """#include "model.h"
        int predict(const float *x) { return model_predict(x); }
        void predict_proba(const float *x, float *p) { model_predict_proba(x, p); }"""
    )
    run_tool(tmp_path, "arm-none-eabi-gcc", *CORTEX_M4, "-Os", "-c", "main.c")
    listing = run_tool(tmp_path, "arm-none-eabi-size", "-A", "main.o").decode()
    sizes = {
        name: int(size) for name, size in re.findall(r"^\.(\w+) +(\d+)", listing, re.MULTILINE)
    }
    assert 0.8 * model.n_bytes_ <= sizes["rodata"] <= model.n_bytes_ == report.constant_bytes <= 600
    assert sizes["text"] <= 2048
    assert sizes["data"] == sizes["bss"] == 0
    assert not run_tool(tmp_path, "arm-none-eabi-nm", "--undefined-only", "main.o")


def test_header_holds_only_needed_runtime():
    hlmnn.export_c(hlmnn.BoostedPrototypes().fit(*make_blobs()), file := io.StringIO())
    assert "vote_neighbors" in file.getvalue()
    assert not re.search("compute_exp|compute_sqrt|donor|find_category", file.getvalue())


def test_header_links_from_two_translation_units(tmp_path):
    hlmnn.export_c(hlmnn.KNN(1).fit([[0], [1]], [5, 7]), tmp_path / "model.h")
    (tmp_path / "other.c").write_text('#include "model.h"\n')
    body = "float x = 0.9f; puts(model_get_class_name(model_predict(&x)));"
    assert run_program(tmp_path, body, "gcc", "other.c") == b"7\n"


def make_timestamps(span_seconds):
    seconds = np.random.default_rng(0).uniform(0, span_seconds, 1500)
    X = pd.DataFrame({"noise": make_blobs(1500, 1)[0][:, 0], "time": 1.7e9 + seconds})
    return X, (4 * seconds // span_seconds).astype(int)


@pytest.mark.parametrize("make_estimator", [hlmnn.LMNN, hlmnn.BoostedPrototypes, hlmnn.CompactKNN])
def test_timestamps_are_exported_only_if_float32_resolves_them(tmp_path, make_estimator):
    X, y = make_timestamps(3600)
    with pytest.raises(ValueError, match="cannot resolve column 'time'"):
        hlmnn.export_c(make_estimator().fit(X[:300], y[:300]), tmp_path / "model.h")
    assert not list(tmp_path.iterdir())
    X, y = make_timestamps(3e7)
    model = make_estimator().fit(X[:300], y[:300])
    output = run_model(tmp_path, model, X[300:].to_numpy())
    assert np.mean(output.class_indices == model.predict(X[300:])) >= 0.999


def test_large_integers_that_float32_holds_are_exported(tmp_path):
    X = 1e7 + np.arange(40.0)[:, None]
    model = hlmnn.KNN(1).fit(X[::3], np.arange(14) % 3)
    assert_array_equal(run_model(tmp_path, model, X).class_indices, model.predict(X))


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_extreme_scales_use_double(tmp_path, scale):
    X, y = make_blobs()
    model = hlmnn.KNN().fit(scale * X[:60], y[:60])
    assert_array_equal(
        run_model(tmp_path, model, scale * X).class_indices, model.predict(scale * X)
    )
    with pytest.raises(ValueError, match="exceed the range of float"):
        hlmnn.export_c(model, io.StringIO(), precision="float")


@pytest.mark.parametrize("make_estimator", [hlmnn.KNN, hlmnn.CompactKNN])
@pytest.mark.parametrize("scale", [1e-60, 1e45])
def test_inputs_outside_float32_are_refused(make_estimator, scale):
    X, y = make_blobs(40)
    with pytest.raises(ValueError, match="float32"):
        hlmnn.export_c(make_estimator().fit(scale * X, y), io.StringIO())


@pytest.mark.parametrize("make_estimator", [hlmnn.LMNN, hlmnn.CompactKNN])
def test_infinite_and_huge_inputs_give_valid_output(tmp_path, make_estimator):
    model = make_estimator().fit(*make_blobs(60, 2))
    hlmnn.export_c(model, tmp_path / "model.h")
    inputs = np.array([[np.inf, 1], [np.nan, 1], [3e38, -3e38], [-3e38, -3e38], [1e20, 1e20]])
    output = run_headers(tmp_path, {"model": Job(inputs, 3)}, "gcc-sanitized")["model"]
    assert_array_equal(output.probabilities[0], output.probabilities[1])
    assert_array_equal(output.class_indices, output.probabilities.argmax(axis=1))
    assert_allclose(output.probabilities.sum(axis=1), 1, atol=1e-5)


def test_format_1_models_are_exported(tmp_path):
    jobs, expected = {}, {}
    for stem in "KNN", "LMNN", "NCA", "BoostedPrototypes", "HLMNN", "HLMNN-published":
        model, name = hlmnn.load(FORMAT_1_DIRECTORY / f"{stem}.npz"), stem.replace("-", "_")
        X = make_blobs(100, model.n_features_in_)[0].astype(np.float32)
        hlmnn.export_c(model, tmp_path / f"{name}.h", name=name)
        jobs[name], expected[name] = Job(X, len(model.classes_)), model.predict_proba(X)
    for name, output in run_headers(tmp_path, jobs).items():
        assert_allclose(output.probabilities, expected[name], atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (hlmnn.ENN(), {}, ValueError, "ENN cannot be exported"),
        (hlmnn.LMNN(decision="energy"), {}, ValueError, "decision='energy' cannot be exported"),
        (hlmnn.ConsistentKMeans(2), {}, TypeError, "must be an hlmnn classifier"),
        (hlmnn.KNN(), {"name": "my model"}, ValueError, "name must be"),
        (hlmnn.KNN(), {"name": "1st"}, ValueError, "name must be"),
        (hlmnn.KNN(), {"precision": "half"}, ValueError, "precision must be"),
    ],
)
def test_unsupported_arguments_are_refused(model, options, error, message):
    with pytest.raises(error, match=message):
        hlmnn.export_c(model.fit(*make_blobs(class_separation=4)), io.StringIO(), **options)


def test_unfitted_model_is_refused():
    with pytest.raises(hlmnn.NotFittedError):
        hlmnn.export_c(hlmnn.KNN(), io.StringIO())


def test_only_an_exported_header_is_replaced(tmp_path):
    model, path = hlmnn.KNN().fit(*make_blobs()), tmp_path / "model.h"
    path.write_text("int handwritten;")
    with pytest.raises(FileExistsError, match="force=True"):
        hlmnn.export_c(model, path)
    assert path.read_text() == "int handwritten;"
    hlmnn.export_c(model, path, force=True)
    hlmnn.export_c(model, path, name="second")
    assert "second_predict" in path.read_text()


def test_cancellation_in_projection_selects_double(tmp_path):
    X, y = make_blobs(400, 2, class_separation=0.5)
    X = np.c_[X, X[:, 0]].astype(np.float32)
    model = hlmnn.KNN(projection=[[1e6 + 1, 0, -1e6], [0, 1, 0]]).fit(X[:200], y[:200])
    assert_array_equal(run_model(tmp_path, model, X).class_indices, model.predict(X))


DEGENERATE_TABLES = {
    "one_class": ([[0.0], [1], [2], [3]], [5, 5, 5, 5]),
    "one_distinct_row": ([[2.0, 3]] * 4, [0, 1, 1, 1]),
    "one_row_per_class": ([[0.0], [1], [4]], [0, 1, 2]),
    "one_category": (pd.DataFrame({"c": pd.Categorical([4] * 4)}), [0, 0, 0, 1]),
    "empty_column": ([[np.nan, 0], [np.nan, 1], [np.nan, 5], [np.nan, 7]], [0, 0, 1, 1]),
}


def test_degenerate_models_compile_without_warnings(tmp_path):
    jobs, expected = {}, {}
    for table_name, (X, y) in DEGENERATE_TABLES.items():
        for model in hlmnn.HLMNN(), hlmnn.KNN(), hlmnn.CompactKNN():
            name = f"{type(model).__name__}_{table_name}"
            hlmnn.export_c(model.fit(X, y), tmp_path / f"{name}.h", name=name)
            jobs[name] = Job(np.asarray(X, float), len(model.classes_))
            expected[name] = model.predict_proba(X)
    for name, output in run_headers(tmp_path, jobs).items():
        assert_allclose(output.probabilities, expected[name], atol=1e-3, err_msg=name)
