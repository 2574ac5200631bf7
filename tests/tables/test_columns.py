"""Column kinds, the label, categories, and columns that leak the label."""

import pickle

import numpy as np
import pandas as pd
import pytest

N_ROWS = 120
GENERATOR = np.random.default_rng(0)
NOISE = GENERATOR.normal(size=N_ROWS).round(3)
COLORS = GENERATOR.choice(["red", "green", "blue"], N_ROWS)
SORTED_CLASSES = np.arange(N_ROWS) // 30
CLASSES = GENERATOR.permutation(SORTED_CLASSES)
NAMED_CLASSES = np.array(list("pqrs"))[CLASSES]
RISING = np.cumsum(GENERATOR.integers(1, 900, N_ROWS))


def format_csv(columns, header=True):
    return pd.DataFrame(columns).to_csv(index=False, header=header)


def format_labels(labels):
    return "x,class\n" + "".join(f"{index}.5,{label}\n" for index, label in enumerate(labels))


def test_mixed_table(read):
    text = "size,color,ripe,class\n1.5, red ,TRUE,a\nNA,none,False,b\n2,,true,a\n3,red,NA,b\n"
    X, y = read(text)
    assert X.names == ["size", "color", "ripe"] and y.tolist() == list("abab")
    assert np.isnan(X.columns[0]).tolist() == [False, True, False, False]
    assert np.asarray(X.columns[1]).tolist() == ["red", "none", None, "red"]
    assert np.asarray(X.columns[2]).tolist() == [True, False, True, None]


@pytest.mark.parametrize("values", [NOISE, CLASSES % 2], ids=["continuous", "binary"])
@pytest.mark.parametrize("word", ["12a", "3 kg", "unknown", "<0.1"])
def test_stray_word_never_makes_column_categorical(read, values, word):
    cells = values.astype(object)
    cells[[40, 90]] = word
    with pytest.raises(ValueError, match=rf"'{word}'\) at line 42, column 1 \(x\).*categorical="):
        read(format_csv({"x": cells, "class": NAMED_CLASSES}))


def test_column_of_quantities_is_an_error(read):
    with pytest.raises(ValueError, match=r"non-numeric .* line 2, column 1"):
        read(format_csv({"x": [f"{value} kg" for value in RISING % 30], "class": CLASSES}))


def test_numeric_levels_and_codes_as_categories(read):
    doors = np.array(["2", "4", "5more"])[RISING % 3]
    text = format_csv({"doors": doors, "zone": RISING % 7, "class": CLASSES})
    assert np.asarray(read(text).X.columns[0]).tolist() == doors.tolist()
    assert sorted(read(text, categorical="zone").X.columns[1].categories) == list(range(7))


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([f"person {value}" for value in RISING], "mostly unique text"),
        ([f"PC {value}" if value % 3 == 0 else value for value in RISING], "mostly unique text"),
        ([f"{1 + value % 9}/1/2024" for value in RISING], "dates"),
        ([None] * N_ROWS, "empty"),
    ],
)
def test_unusable_column_is_left_out_with_note(read, cells, reason):
    table = read(format_csv({"other": cells, "x": NOISE, "kind": NAMED_CLASSES}))
    assert table.feature_names == ["x"] and f"{reason}: column 1 (other)" in table.notes[0]


def test_keep_reads_iso_dates_as_seconds(read):
    text = "1970-01-02,1,p\n1970-01-01T01:00:30+01:00,5,q\n,2,p\n1969-12-31 23:59,2,q\n"
    table = read(text, keep=1)
    np.testing.assert_array_equal(table.X[:, 0], [86400, 30, np.nan, -60])
    assert read("1970-01-03,7\n", like=table).X.tolist() == [[172800, 7]]
    with pytest.raises(ValueError, match=r"not an ISO 8601 date \('2/1/1970'\) at line 1"):
        read(text.replace("1970-01-02", "2/1/1970"), keep=1)


def test_columns_by_name_or_number(read):
    text = format_csv({"size": NOISE, "Leaf_count": CLASSES, "color": COLORS})
    for label, drop in ("2", ["3"]), (2, 3), ("LEAF COUNT", "color"):
        table = read(text, label=label, drop=drop)
        assert table.X[:, 0].tolist() == NOISE.tolist() and table.y.tolist() == CLASSES.tolist()
    for label in 0, 4, "age":
        with pytest.raises(ValueError, match=r"no column .* from 1 to 3 .*size, Leaf_count"):
            read(text, label=label)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"a": NOISE, "b": CLASSES}, "b"),
        ({"a": COLORS, "b": NOISE, "c": CLASSES}, "a"),
        ({"a": NOISE, "b": COLORS, "c": NOISE}, "b"),
        ({"a": COLORS, "target": CLASSES}, "target"),
        ({"a": COLORS, "b": NOISE, "Class label": NAMED_CLASSES}, "Class label"),
        ({"a": [f"n{value}" for value in RISING], "b": NOISE, "c": CLASSES}, "c"),
    ],
)
def test_default_label(read, columns, expected):
    assert read(format_csv(columns)).y.tolist() == columns[expected].tolist()


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"a": NAMED_CLASSES, "b": NOISE, "c": COLORS}, r"any of column 1 \(a\), column 3 \(c\)"),
        ({"a": NOISE, "sex": COLORS, "ill": CLASSES % 2}, r"column 2 \(sex\), column 3 \(ill\)"),
        ({"won": CLASSES % 2, "a": COLORS, "b": NAMED_CLASSES}, r"column 1 \(won\), column 2"),
        ({"label": CLASSES, "a": NOISE, "b": RISING % 5}, r"column 1 \(label\), column 3"),
        ({"a": CLASSES, "b": NOISE}, "measurement"),
        ({"a": NOISE, "b": [f"n{value}" for value in RISING]}, "mostly unique"),
    ],
)
def test_uncertain_label_is_an_error(read, columns, cause):
    with pytest.raises(ValueError, match=f"{cause}.*label="):
        read(format_csv(columns))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["1", "1.0", "+2", "2.000000000000000000e+00"], [1, 1, 2, 2]),
        (["9007199254740993", "9007199254740992.0", "1.0"], [2**53 + 1, 2**53, 1]),
        (["-9007199254740993.0", "-9007199254740992"], [-(2**53) - 1, -(2**53)]),
        (["18446744073709551617", "1.0"], ["18446744073709551617", "1"]),
        (["1E2", "10E1", "2E1", "100"], None),
        (["01", "1", "01"], None),
        (["a", "a\0", "a\0\0"], None),
        (["+", "-", "none", "."], None),
        (["e\u0301", " é ", "a  b"], ["é", "é", "a b"]),
    ],
)
def test_label_values(read, labels, expected):
    assert read(format_labels(labels), label="class").y.tolist() == (expected or labels)


@pytest.mark.parametrize("token", ["", "NA", "na", "?", "#DIV/0!", "#REF!", "Null", "NAN"])
def test_missing_label_is_an_error(read, token):
    with pytest.raises(ValueError, match="missing label at line 4, column 2"):
        read(format_labels(["a", "b", token, "a", "b", "a"]))


def test_labels_may_start_with_comment_mark(read):
    assert read("#a,1\n%,6\n#a,5\n%,1\n").y.tolist() == ["#a", "%", "#a", "%"]


@pytest.mark.parametrize("label", ["x", "class"])
def test_letter_case_needs_a_rule(read, label):
    text = "x,class\np,Owl\nq,owl\np,owl\nq,fox\n"

    def read_values(label_case):
        X, y = read(text, label=label, label_case=label_case)
        return (y if label == "class" else np.asarray(X)[:, 0]).tolist()

    with pytest.raises(
        ValueError, match=r"'owl' and 'Owl' \(line 2\).*label_case='ignore'"
    ) as info:
        read_values(None)
    assert str(pickle.loads(pickle.dumps(info.value))) == str(info.value)
    assert read_values("ignore") == ["owl", "owl", "owl", "fox"]
    assert read_values("keep") == ["Owl", "owl", "owl", "fox"]


@pytest.mark.parametrize("spelling", ["owl.", "\uff4f\uff57\uff4c"])
def test_other_spellings_follow_the_letter_case_rule(read, spelling):
    text = f"x,class\n1.5,owl\n2.5,{spelling}\n0.5,owl\n1.25,fox\n"
    with pytest.raises(ValueError, match="label_case"):
        read(text, label="class")
    assert read(text, label="class", label_case="ignore").y.tolist() == ["owl"] * 3 + ["fox"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("SampleID", RISING),
        ("customer-id", GENERATOR.permutation(RISING)),
        ("PassengerId", np.arange(N_ROWS)),
        ("subject_id", np.arange(N_ROWS) // 10),
        ("patientid", [f"P{index // 10}" for index in range(N_ROWS)]),
        ("Serial No.", RISING),
        ("", np.arange(N_ROWS, 0, -1)),
        (None, np.arange(N_ROWS, 0, -1)),
        (None, GENERATOR.permutation(N_ROWS)),
    ],
)
def test_identifier_is_left_out(read, name, values):
    text = format_csv({name: values, "x": NOISE, "class": SORTED_CLASSES}, name is not None)
    table = read(text)
    assert table.X.tolist() == NOISE[:, None].tolist() and "keep=[1]" in table.notes[0]
    assert read(text, keep=1).X.shape[1] == 2


@pytest.mark.parametrize(
    "values",
    [
        1_700_000_000 + RISING,
        RISING + GENERATOR.normal(size=N_ROWS) * 900,
        np.arange(N_ROWS, 0, -1),
        np.arange(1900, 1900 + N_ROWS),
        np.arange(N_ROWS) // 15,
        np.arange(N_ROWS) + 1000 * (SORTED_CLASSES % 2),
        np.where(RISING % 9, RISING, np.nan),
        [f"batch {index // 10}" for index in range(N_ROWS)],
    ],
)
def test_row_order_column_in_sorted_file_is_an_error(read, values):
    columns = {"x": NOISE, "other": values, "class": SORTED_CLASSES}
    with pytest.raises(ValueError, match=r"sorted by label.*drop=\[2\], or keep=\[2\]"):
        read(format_csv(columns))
    assert read(format_csv(columns), keep="other").X.shape[1] == 2
    assert read(format_csv(columns | {"class": CLASSES})).X.shape[1] == 2


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("separating", 10 * SORTED_CLASSES + NOISE),
        ("trial", np.arange(N_ROWS) % 30),
        ("is_first_class", SORTED_CLASSES == 0),
        ("acid", GENERATOR.permutation(RISING)),
        ("refractive index", NOISE),
        ("key", RISING % 12),
    ],
)
def test_real_feature_in_sorted_file_is_kept(read, name, values):
    table = read(format_csv({name: values, "x": NOISE, "class": SORTED_CLASSES}))
    assert table.feature_names == [name, "x"]


@pytest.mark.parametrize(
    "copies",
    [
        {"code": 7 - 2.5 * CLASSES},
        {"code": np.where(RISING % 9, CLASSES, np.nan)},
        {"name": np.array(["w", "x", "y", "z"])[CLASSES]},
        {f"is_{index}": (index == CLASSES) * 1 for index in range(4)},
        {f"is_{index}": index == CLASSES for index in range(1, 4)},
    ],
)
def test_label_copy_is_an_error(read, copies):
    text = format_csv({"x": NOISE, **copies, "class": NAMED_CLASSES})
    numbers = ", ".join(map(str, range(2, 2 + len(copies))))
    with pytest.raises(ValueError, match=rf"drop=\[{numbers}\], or keep=\[{numbers}\]"):
        read(text)
    assert read(text, keep=list(copies)).X.shape[1] == 1 + len(copies)


def test_label_copy_is_found_with_small_classes(read):
    classes = GENERATOR.permutation(N_ROWS) // 3
    with pytest.raises(ValueError, match=r"copied or encoded in column 2"):
        read(format_csv({"x": NOISE, "code": classes + 5, "class": classes}), label="class")


def test_group_column_is_not_a_feature(read):
    table = read("site,x,class\na,1,p\nb,2,q\na,4,q\n,3,p\n,9,p\n", group="site")
    assert table.feature_names == ["x"]
    assert (table.groups[:, None] == table.groups).sum(axis=1).tolist() == [2, 1, 2, 1, 1]
