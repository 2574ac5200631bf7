"""Reading a query file like a training table."""

import numpy as np
import pytest

TRAINING = """\
id,size,color,zone,class
1,0.5,Red,0,p
2,2.5,dark green,1,q
3,4.5,Red,2,p
4,1.5,dark green,0,q
5,3.5,Red,1,p
"""


@pytest.fixture
def read_queries(read):
    """A function that reads text like TRAINING, and returns its rows with None where missing."""
    training = read(TRAINING, categorical="zone")

    def read_rows(text, **options):
        rows = np.asarray(read(text, like=training, **options).X).tolist()
        return [[None if value != value else value for value in row] for row in rows]

    return read_rows


@pytest.mark.parametrize(
    "text",
    [
        "zone,COLOR,extra,size\n2.0, RED ,x,1.5\n",
        "size;color;zone\n1,5;red;2\n",
        "1.5,red,2\n",
        "1.5,red,2,p\n",
        "11,1.5,red,2,p\n",
        "11,1.5,red,2,\n",
        "11,1.5,red,2,?\n",
        "1.5,red,2,\n",
    ],
)
def test_query_gets_training_order_and_spelling(read_queries, text):
    assert read_queries(text) == [[1.5, "Red", 2]]


@pytest.mark.parametrize("header", ["", "size,color,zone\n"])
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (",dark  green,", [None, "dark green", None]),
        ("1,,2", [1, None, 2]),
        ("NA,red,NA", [None, "Red", None]),
        ("1,7,9", [1, "7", "9"]),
        ("1,blue,0", [1, "blue", 0]),
    ],
)
def test_single_row_with_missing_or_unseen_values(read_queries, header, row, expected):
    assert read_queries(header + row) == [expected]


@pytest.mark.parametrize("header", ["", "size,color,zone\n"])
def test_empty_rows_are_kept(read_queries, header):
    rows = read_queries(header + ",,\n1,red,2\n,,\n\n2,red,1\n,,\n")
    assert [row[0] for row in rows] == [None, 1, None, 2, None]


def test_blank_line_in_single_column_is_a_missing_value(read):
    training = read("color,class\ndark red,p\nblue,q\ndark red,q\nblue,p\n")
    queries = read('color\ndark red\n\n""\nblue\n\n', like=training)
    assert np.asarray(queries.X)[:, 0].tolist() == ["dark red", None, None, "blue"]


def test_word_in_numeric_feature_is_an_error(read_queries):
    with pytest.raises(ValueError, match=r"'big'\) at line 2, column 1 \(size\)\.[^=]*$"):
        read_queries("size,color,zone\nbig,red,1\n")


def test_absent_feature_is_an_error(read_queries):
    with pytest.raises(ValueError, match="needs one column named 'zone'"):
        read_queries("size,color\n1,red\n")


def test_labels_are_spelled_as_in_training(read):
    queries = read("class,size,color,zone\nP,1,red,1\nnew,2,red,1\n", like=read(TRAINING))
    assert queries.y.tolist() == ["p", "new"] and "unseen in training: 'new'" in queries.notes[-1]
    integers = read("x,class\n1.5,1\n2.5,2\n")
    assert read("x,class\n1,2.0\n1,3\n", like=integers).y.tolist() == [2, 3]


@pytest.mark.parametrize(("delimiter", "cell"), [(";", "1,065"), ("\t", "1.065")])
def test_lone_ambiguous_number_raises_after_training_on_integers(read, delimiter, cell):
    queries = f"x{delimiter}z\n{cell}{delimiter}4\n"
    with pytest.raises(ValueError, match="ambiguous decimal mark"):
        read(queries, like=read("x,z,class\n735,3,p\n1200,9,q\n"))
    assert read(queries, like=read("x,z,class\n0.5,3,p\n1.25,9,q\n")).X.tolist() == [[1.065, 4]]


def test_reading_options_carry_over_to_queries(read):
    options = {"decimal": ",", "missing": "-1", "label_case": "keep"}
    training = read("x;t;class\n1.065;a;p\n735;A;q\n-1;b;p\n", **options)
    rows = np.asarray(read("x;t\n2.000;A\n-1;B\n", like=training).X)
    assert rows[0].tolist() == [2000, "A"] and np.isnan(rows[1, 0]) and rows[1, 1] == "B"
