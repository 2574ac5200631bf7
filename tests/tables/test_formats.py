"""ARFF, KEEL, LIBSVM, .npz, compression and encodings."""

import bz2
import csv
import gzip
import io
import lzma
from compression import zstd

import data
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

import hlmnn

TEXT = "größe,class\n1.5,café\n2,thé\n4,café\n"
ARFF_HEADER = r"""% a comment
@RELATION 'the weather'

@attribute 'wind speed' REAL % m/s
@attribute sky {clear, 'it\'s, wet', none, NA, '?'}
@attribute "day" date "yyyy-MM-dd"
@attribute note string
@attribute Play{ 'go out', stay }
@DATA
"""
ARFF_ROWS = r"""1.5,clear,2020-01-01,a,'go out'
? , 'it\'s, wet' , "2020-01-02", 'b % c', stay % a trailing comment, it's long

3	none	?	a	stay
% between rows
4,?,?,a,'go out', {2.5}
{0 5, 1 NA, 3 a, 4 stay}
{1 '?', 3 a}, {0.5}
"""


def test_arff(read):
    table = read(ARFF_HEADER + ARFF_ROWS)
    assert table.feature_names == ["wind speed", "sky", "note"]
    speed, sky, note = table.X.columns
    assert_array_equal(speed, [1.5, np.nan, 3, 4, 5, 0])
    assert np.asarray(sky).tolist() == ["clear", "it's, wet", "none", None, "NA", "?"]
    assert np.asarray(note).tolist() == ["a", "b % c", "a", "a", "a", "a"]
    assert table.y.tolist() == ["go out", "stay", "stay", "go out", "stay", "go out"]
    assert table.sample_weight.tolist() == [1, 1, 1, 2.5, 1, 0.5]


def test_arff_nominal_values_are_distinct_categories(read):
    header = "@relation r\n@attribute a {1,2}\n@attribute b {1,1.0,x,X}\n@data\n"
    table = read(header + "1,1\n2,1.0\n")
    assert table.y.tolist() == ["1", "1.0"] and table.sample_weight is None
    assert table.X.columns[0].categories.tolist() == [1, 2]
    assert read(header + "1,x\n2,X\n").y.tolist() == ["x", "X"]


def test_arff_query_is_matched_by_attribute_name(read):
    template = "@relation r\n@attribute {} real\n@attribute {} real\n@attribute c {{p,q}}\n@data\n"
    training = read(template.format("a", "b") + "1,2,p\n3,5,q\n")
    queries = read(template.format("b", "a") + "7,8,?\n", like=training)
    assert queries.X.tolist() == [[8, 7]] and queries.y is None


def test_keel(read):
    table = read(
        "@relation r\n@attribute Class {very good, bad}\n@attribute a real [0.0, 9.5]\n"
        "@attribute b integer[1,5]\n@attribute c {x,y}\n@inputs a, b, c\n@outputs Class\n@data\n"
        "very good, 1.5, <null>, x\nbad, 2.0, 3, y\n",
        drop="c",
    )
    assert_array_equal(table.X, [[1.5, np.nan], [2, 3]])
    assert table.y.tolist() == ["very good", "bad"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,cloudy,?,a,stay", r"undeclared nominal value \('cloudy'\) at line 10, column 2"),
        ("x,clear,?,a,stay", r"non-numeric value \('x'\) at line 10, column 1"),
        ("1,clear,?,a", "line 10 has 4 column"),
        ("1,clear,?,'a,stay", "line 10 opens a quote"),
        ("1,clear,?,a,?", "missing label at line 10"),
        ("1,clear,?,a,stay,{-1}", "weight at line 10"),
        ("1,clear,?,a,stay,{x}", "weight at line 10"),
        ("{0 1, 5 1}", "line 10 has the index '5'"),
        ("{0 1, 0 2}", "line 10 is not a sparse row"),
        ("{0 1, 4", "line 10 is not a sparse row"),
        ("", "no rows"),
    ],
)
def test_invalid_arff_row(read, row, cause):
    with pytest.raises(ValueError, match=cause):
        read(ARFF_HEADER + row)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("string", "relational", "line 7 must declare"), ("@DATA\n", "", "no @data")],
)
def test_invalid_arff_header(read, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        read(ARFF_HEADER.replace(old, new))


LIBSVM = "# a comment\n+1 qid:3 1:0.5\t4:-2e1 # 9:9\n\n-1\t2:3\n+1\n-1 3:1 1:nan \n"


def test_libsvm(read):
    table = read(LIBSVM)
    assert_array_equal(table.X, [[0.5, 0, 0, -20], [0, 3, 0, 0], [0, 0, 0, 0], [np.nan, 0, 1, 0]])
    assert table.y.tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_matches_scikit_learn_writer(read, zero_based):
    generator, file = np.random.default_rng(0), io.BytesIO()
    X = generator.normal(size=(50, 6)).round(9) * (generator.random((50, 6)) < 0.4)
    y = generator.integers(3, size=50)
    dump_svmlight_file(X, y, file, zero_based=zero_based, comment="a: b", query_id=y)
    training = read(file.getvalue(), drop=3)
    assert_array_equal(training.X, np.delete(X, 2, axis=1))
    assert_array_equal(training.y, y)
    # The query lacks the first and last index, and the label; 99 is new.
    queries = read(f"{2 - zero_based}:7 {4 - zero_based}:8 99:1\n", like=training)
    assert queries.X.tolist() == [[0, 7, 8, 0, 0]] and "1 value(s) ignored" in queries.notes[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2:x", "line 7 has '2:x'"),
        ("1 2:1 7", "line 7 has '7'"),
        ("1 -2:1", "line 7 has '-2:1'"),
        ("1 2:inf", "line 7 has '2:inf'"),
        ("1 2:1 2:3", "line 7 repeats an index"),
        ("1,2 2:1", "several labels"),
        ("2:1", "missing label at line 7"),
        ("1 99999999999999999999:1", "the limits are"),
        ("1 999999:1\n" * 300, "304 rows and 999,999 columns"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_libsvm_row(read, row, cause):
    with pytest.raises(ValueError, match=cause):
        read(LIBSVM + row)


@pytest.mark.parametrize("text", [ARFF_HEADER + ARFF_ROWS, LIBSVM], ids=["arff", "libsvm"])
def test_mutated_file_is_read_or_gives_clear_error(text):
    generator, training, n_read = np.random.default_rng(0), hlmnn.read_table(io.StringIO(text)), 0
    for trial in range(400):
        start = generator.integers(len(text))
        insertion = generator.choice([*",:'\"{}%#? \n\\-9x", ""])
        mutated = text[:start] + insertion + text[start + generator.integers(3) :]
        try:
            table = hlmnn.read_table(io.StringIO(mutated), like=training if trial % 2 else None)
        except ValueError as error:
            assert str(error).startswith("the table: "), mutated
        else:
            n_read += 1
            assert table.y is None or len(table.y) == len(table.X)
    assert n_read > 50


def test_npz(read):
    file, X, y = io.BytesIO(), np.array([[1.5, np.nan], [2, 7], [0, 3]]), ["b", "a", "b"]
    np.savez(file, X=X, y=y)
    table = read(file.getvalue())
    assert_array_equal(table.X, X)
    assert table.y.tolist() == y
    np.savez(file := io.BytesIO(), X=X, y=np.array(y, object))
    with pytest.raises(ValueError, match="Python objects"):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".ZST", zstd)]
)
def test_compression(read, suffix, module):
    content = module.compress(TEXT.encode())
    assert read(content, f"table.csv{suffix}").y.tolist() == ["café", "thé", "café"]
    for damaged in content[:-9], TEXT.encode():
        with pytest.raises(ValueError, match=f"table{suffix}: it cannot be read"):
            read(damaged, f"table{suffix}")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encoding(read, encoding):
    table = read(TEXT.encode(encoding), encoding=encoding)
    assert table.feature_names == ["größe"] and table.y[1] == "thé"
    with pytest.raises(ValueError, match=r"not utf-8 text.*encoding="):
        read(TEXT.encode(encoding))


def test_open_files_are_read_and_left_open(tmp_path, capsys):
    for file in io.StringIO(TEXT), io.BytesIO(TEXT.encode()):
        X, y = hlmnn.read_table(file)
        assert X.tolist() == [[1.5], [2], [4]] and len(y) == 3 and not file.closed
    with pytest.raises(FileNotFoundError):
        hlmnn.read_table(tmp_path / "absent.csv")
    assert capsys.readouterr() == ("", "")


@pytest.mark.needs_data
def test_files_as_downloaded():
    directory = data.DATA_DIRECTORY / "files"
    cases = list(csv.DictReader((directory / "expected-tables.csv").read_text().splitlines()))
    assert cases
    for case in cases:
        options = {"label": case["label"] or None, "drop": case["drop"].split()}
        if case["refusal"]:
            with pytest.raises(ValueError, match=r"measurement.*label="):
                hlmnn.read_table(directory / case["file"], **options)
        else:
            X, y = hlmnn.read_table(directory / case["file"], **options)
            expected = [int(case[key]) for key in ("rows", "features", "classes")]
            assert [*X.shape, len(set(y))] == expected, case
