"""Categories, dates and missing values, through the classifiers."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs
from support.estimators import CLASSIFIERS, load_from_bytes, parametrize_estimators, save_to_bytes

import hlmnn


def make_columns(n_rows=240, seed=0):
    """Return lists by name, and labels that depend on a category and on a value's absence."""
    generator = np.random.default_rng(seed)
    color = generator.choice(["red", "green", "blue", None], n_rows).tolist()
    is_missing = generator.random(n_rows) < 0.3
    columns = {
        "size": [None if gap else 1e4 * generator.normal() for gap in is_missing],
        "color": color,
        "wet": (generator.random(n_rows) < 0.5).tolist(),
        "age": generator.integers(90, size=n_rows).tolist(),
    }
    return columns, 2 * is_missing + (np.array(color) == "red")


def encode_rows(model, X):
    return model._encode_rows(X)


COLUMNS, y = make_columns()
FRAME = pd.DataFrame(COLUMNS)


@parametrize_estimators(CLASSIFIERS)
def test_classifier_learns_from_categories_and_missingness(make_estimator):
    model, (columns, labels) = make_estimator().fit(FRAME, y), make_columns(seed=1)
    queries = pd.DataFrame(columns)
    assert model.score(queries, labels) > 0.85
    restored = load_from_bytes(save_to_bytes(model))
    assert_array_equal(restored.predict_proba(queries), model.predict_proba(queries))
    assert_array_equal(model.predict_proba(queries[7:8]), model.predict_proba(queries)[7:8])
    assert model.predict(queries[:0]).shape == (0,)


@pytest.mark.parametrize(
    "table",
    [
        FRAME.convert_dtypes(),
        FRAME.astype({"color": "category"}),
        FRAME.astype(object),
        FRAME.to_numpy(),
        list(zip(*COLUMNS.values())),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).cast({"color": pl.Categorical}),
        pl.DataFrame(COLUMNS).cast({"color": pl.Enum(["unused", "red", "green", "blue"])}),
    ],
    ids=lambda table: type(table).__module__,
)
def test_every_container_gives_the_same_encoding(table):
    model = hlmnn.KNN().fit(FRAME, y)
    expected = encode_rows(model, FRAME)
    assert_array_equal(encode_rows(model, table), expected)
    assert_array_equal(encode_rows(hlmnn.KNN().fit(table, y), table), expected)


def test_encoding_matches_definition():
    model = hlmnn.LMNN().fit(FRAME, y)
    size, age = (
        (column - np.sort(column.dropna())[column.count() // 2]) / column.std(ddof=0)
        for column in (FRAME["size"], FRAME["age"])
    )
    expected = {
        "size": size.fillna(0),
        "size=<missing>": size.isna(),
        **{f"color={name}": FRAME["color"] == name for name in ("blue", "green", "red")},
        "color=<missing>": FRAME["color"].isna(),
        "wet=True": FRAME["wet"],
        "age": age,
    }
    assert model.encoded_feature_names_.tolist() == list(expected)
    assert model.n_features_in_ == 4 and model.components_.shape == (8, 8)
    rows = pd.DataFrame(expected).to_numpy(float)
    assert_allclose(model.transform(FRAME), rows @ model.components_.T, atol=1e-9)
    assert {index: values.tolist() for index, values in model.categories_.items()} == {
        1: ["blue", "green", "red"],
        2: [False, True],
    }


@given(st.integers(0, 2**16))
def test_encoding_does_not_depend_on_row_order(seed):
    generator = np.random.default_rng(seed)
    frame = FRAME[:60].assign(city=generator.zipf(1.3, 60).astype(str) + "x")
    order = generator.permutation(60)
    expected = encode_rows(hlmnn.KNN().fit(frame, y[:60]), frame)
    assert_array_equal(encode_rows(hlmnn.KNN().fit(frame.iloc[order], y[order]), frame), expected)


@pytest.mark.parametrize("selection", [[1], [-1], ["code"], [False, True], np.array([1])], ids=str)
def test_categorical_features_selects_numeric_columns(selection):
    frame = pd.DataFrame({"x": np.arange(9.0), "code": [7, 30, 5] * 3})
    model = hlmnn.KNN(categorical_features=selection).fit(frame, y[:9])
    assert model.encoded_feature_names_.tolist() == ["x", "code=5", "code=7", "code=30"]
    restored = load_from_bytes(save_to_bytes(model))
    for queries in frame.astype(float), frame.astype({"code": str}), frame.to_numpy():
        assert_array_equal(encode_rows(restored, queries), encode_rows(model, frame))


@pytest.mark.parametrize("selection", [[4], ["colour"], [True], [0.5], "color"], ids=str)
def test_invalid_categorical_features_raise(selection):
    with pytest.raises(ValueError, match="categorical_features"):
        hlmnn.KNN(categorical_features=selection).fit(FRAME, y)


def test_rare_categories_are_pooled_with_unseen_ones():
    names = ["common"] * 500 + [f"rare {index}" for index in range(500)]
    model = hlmnn.KNN().fit(np.array(names)[:, None], np.arange(1000) >= 500)
    assert len(model.encoded_feature_names_) == 1
    assert model.predict([["common"], ["rare 3"], ["unseen"]]).tolist() == [False, True, True]


def test_many_frequent_categories_have_a_bounded_width():
    codes = np.random.default_rng(0).integers(1000, size=(20_000, 2))
    model = hlmnn.KNN(categorical_features=[0, 1]).fit(codes, codes[:, 0] % 2)
    assert len(model.encoded_feature_names_) == 2 * (128 + 1)


@parametrize_estimators(CLASSIFIERS)
def test_unseen_category_and_new_missing_value_use_the_other_columns(make_estimator):
    rows, labels = make_blobs(150, 4, class_separation=4)
    frame = pd.DataFrame(rows, columns=list("abcd")).assign(kind=np.array(list("xyz"))[y[:150] % 3])
    model = make_estimator().fit(frame, labels)
    for change in {"kind": "new"}, {"kind": None}, {"a": np.nan}, {"a": pd.NA}:
        assert model.score(frame.assign(**change), labels) > 0.9


@pytest.mark.parametrize("word", ["12a", "3 kg", "?"])
@pytest.mark.parametrize("n_rows", [4, 200])
@pytest.mark.parametrize("as_text", [False, True])
def test_stray_word_in_a_numeric_column_raises(word, n_rows, as_text):
    cells = [str(value) if as_text else value for value in np.arange(n_rows) % 5 / 2]
    frame = pd.DataFrame({"kind": "a", "mass": [*cells[:2], word, *cells[3:]]})
    for call in hlmnn.KNN().fit, hlmnn.KNN().fit(frame.assign(mass=cells), y[:n_rows]).score:
        with pytest.raises(ValueError, match=rf"'{word.replace('?', '.')}' at row 2, column 1"):
            call(frame, y[:n_rows])


def test_recurring_word_among_few_numbers_is_a_category():
    model = hlmnn.KNN().fit(np.array(["2", "3", "4", "5more"] * 5)[:, None], y[:20])
    assert model.categories_[0].tolist() == ["2", "3", "4", "5more"]


def test_infinity_in_a_mixed_table_raises():
    with pytest.raises(ValueError, match="infinity at row 0, column 3"):
        hlmnn.KNN().fit(FRAME.assign(age=np.inf), y)


def test_dates_are_encoded_alike_from_pandas_and_polars():
    start = datetime.datetime(2020, 1, 1)
    times = [None, *(start + datetime.timedelta(days=3 * index) for index in range(9))]
    dates = [time and time.date() for time in times]
    expected = encode_rows(model := hlmnn.KNN().fit([[time] for time in times], y[:10]), [[start]])
    for table in (
        pd.DataFrame({"day": times}),
        pd.DataFrame({"day": dates}),
        pd.DataFrame({"day": pd.to_datetime(times).tz_localize("UTC").tz_convert("Etc/GMT-5")}),
        pl.DataFrame({"day": times}),
        pl.DataFrame({"day": dates}),
    ):
        assert_array_equal(encode_rows(hlmnn.KNN().fit(table, y[:10]), table)[1:2], expected)
        assert_array_equal(encode_rows(model, table)[:2, 1], [1, 0])
        with pytest.raises(ValueError, match="must hold real numbers"):
            hlmnn.KDTree(table)


def test_masked_cells_are_missing_in_any_row_of_a_list():
    rows, labels = make_blobs(40, 3)
    is_masked = (rows > 1.5) & (np.arange(40) > 0)[:, None]
    masked, incomplete = np.ma.array(rows, mask=is_masked), np.where(is_masked, np.nan, rows)
    expected = hlmnn.KNN().fit(incomplete, labels).kneighbors(incomplete)[0]
    for table in masked, list(masked), [rows[0], *masked[1:]], [rows[0].tolist(), *masked[1:]]:
        assert_array_equal(hlmnn.KNN().fit(table, labels).kneighbors(table)[0], expected)


def test_incomplete_numeric_rows_keep_their_units_and_a_projection_of_their_columns():
    rows, labels = make_blobs(40, 3)
    incomplete, projection = np.vstack([rows * [1, 10, 100], [np.nan, 0, 0]]), [[1, 2, 3]]
    model = hlmnn.KNN(projection=projection).fit(incomplete, [*labels, 0])
    incomplete[-1, 0] = np.sort(rows[:, 0])[20]
    Z = oracles.project_rows(incomplete, np.array(projection))
    assert_allclose(model.kneighbors()[0] ** 2, oracles.find_neighbors(Z, None, 3)[0])


def test_missing_query_value_is_the_mean_of_the_three_nearest_rows():
    steps = np.arange(50.0) ** 1.1
    model = hlmnn.KNN().fit(np.column_stack([steps, steps**2]), y[:50])
    imputed = encode_rows(model, [[steps[10], np.nan], [np.nan, np.nan]])
    assert_allclose(imputed, [[steps[10], np.mean(steps[9:12] ** 2)], [steps[25], steps[25] ** 2]])
