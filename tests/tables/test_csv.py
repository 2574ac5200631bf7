"""Delimited text as people save it."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hlmnn
from hlmnn._tables.formats import csv as csv_format
from hlmnn._tables.formats import tokenizer

X = np.array([[1.5, 20, -3], [2.25, 10, 4], [0.5, 10, 1e-5], [7, 30, 2], [1, 10, 2], [3.5, 20, 0]])
LABELS = ["red fox", "owl", "owl", "red fox", "owl", "owl"]
HEADER = "size,weight,lean,kind\n"
BODY = "".join(f"{a:g},{b:g},{c:g},{label}\n" for (a, b, c), label in zip(X, LABELS))
CLEAN = HEADER + BODY


def map_lines(function, text=CLEAN):
    return "".join(function(line) + "\n" for line in text.splitlines())


def prepend_column(cells):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, CLEAN.splitlines()))


VARIANTS = {
    "clean": CLEAN,
    "no header": BODY,
    "no final line break": CLEAN.rstrip(),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d)\.(\d+)", r'"\1,\2"', CLEAN),
    "runs of spaces": CLEAN.replace("red fox", '"red fox"').replace(",", " \t  "),
    "padded": CLEAN.replace("red fox", '"red fox"').replace(",", " , "),
    "quoted": map_lines(lambda line: '"' + line.replace(",", '","') + '"'),
    "line break in a name": CLEAN.replace("size", '"size\n(cm)"'),
    "line break in a label": CLEAN.replace("red fox", '"red\nfox"'),
    "literal quote in a name": CLEAN.replace("size", 'size 5"'),
    "blank rows": "\n" + CLEAN.replace("owl\n", "owl\n\n,,,\n  \n"),
    "titles": "Field notes, 2024\nSite 3,,,\n\n" + CLEAN,
    "comments": "# 1,2,3,x\n" + CLEAN.replace("owl\n", 'owl\n% checked 12" up\n'),
    "title with a number": "Report,2024,,\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "commented row": CLEAN + "#9,10,1,owl\n",
    "r row names": prepend_column(["", *range(1, 7)])[1:],
    "units": HEADER + "cm,kg,cm,\n" + BODY,
    "trailing delimiter": map_lines(lambda line: line + ","),
    "label first": map_lines(lambda line: ",".join(np.roll(line.split(","), 1))),
    "numeric header": "400,410,420,class\n" + BODY,
    "pandas header": "0,1,2,3\n" + BODY,
    "row numbers": prepend_column(["id", *range(1, 7)]),
    "shuffled index": prepend_column(["", 9, 2, 70, 4, 1, 33]),
    "names": prepend_column(["name", "Ada", "Bo", "Cy", "Di", "Ed", "Flo"]),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize("block_bytes", [1, 45, 1000])
def test_variant_gives_clean_result(read, text, block_bytes, monkeypatch):
    monkeypatch.setattr(tokenizer, "BLOCK_BYTES", block_bytes)
    table = read(text)
    assert_array_equal(table.X, X, strict=True)
    assert table.y.tolist() == LABELS


ERRORS = [
    (CLEAN + "#N/A,#N/A,#N/A,#N/A\n", "missing label at line 8"),
    (HEADER + "A,,,\n" + BODY, "line 2, column 1"),
    ("% high,1\nother,2\n% low,3\nother,5\n", "from line 1 on, could be comments or rows"),
    ("#1,5,1\n3,6,2\n" * 9, "could be comments or rows"),
    ("size,weight,lean\n" + BODY, "3 names for 4 columns"),
    ("400,410,420,variety\n" + BODY * 3, "'variety', may be a header"),
    (CLEAN + "15.75,100,5,Total\n", "line 8 looks like a summary row"),
    (CLEAN + "Total,100,5,owl\n", "'Total', looks like a summary"),
    (CLEAN.replace("2.25", "1e999"), "too large .* line 3"),
    (CLEAN.replace("2.25", "-inf"), "infinite .* line 3"),
    (BODY.replace("1.5", "1.5x"), "non-numeric .* line 1, column 1.*header=True"),
    ("\n# note\n" + CLEAN.replace(",30,", ",3 kg,"), r"'3 kg'\) at line 7, column 2 \(weight\)"),
    (CLEAN.replace("size", '"a\nb"').replace(",30,", ",12a,"), r"'12a'\) at line 6"),
    (BODY.replace("1.5,20", "1.5"), "line 1 has 3 column"),
    (CLEAN.replace("7,30", "7,30,1"), "line 5 has 5 column"),
    (CLEAN + "that is all\n", "line 8 has 1 column"),
    (CLEAN.replace("4,owl", '4,"owl'), "unclosed quote at line 3"),
    (CLEAN.replace("2.25", '"2,25'), "line 3 opens a quote"),
    (CLEAN.replace(",", ";").replace(".", ",").replace("30", "1.030"), "ambiguous .* line 5"),
    (CLEAN.replace(",", ";").replace("2.25", "2,25"), "ambiguous .* line 3"),
    ("0,1,2\n1,1,2\n3,4,1\n2,2,1\n", "header=True, or header=False"),
    ("a,class\n" + "x,p\ny,q\n" * 9 + "a,class\nx,p\n", "line 20 repeats the header"),
    ('[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "JSON"),
    (HEADER, "no rows"),
    ("", "empty"),
]


@pytest.mark.parametrize(("content", "cause"), ERRORS, ids=[cause for _, cause in ERRORS])
def test_error_names_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "cell", ["", "?", "NA", "n/a", "nan", "NULL", "#DIV/0!", "-", "None", '""']
)
def test_missing_token_becomes_nan(read, cell):
    expected = X.copy()
    expected[0, 0] = expected[3, 1] = np.nan
    for text in CLEAN, BODY:
        assert_array_equal(read(text.replace("1.5", cell).replace("30", cell)).X, expected)


def test_missing_parameter_replaces_default_tokens(read):
    table = read(CLEAN.replace("30", "-999.0").replace("owl", "Na"), missing=["-999"])
    assert np.argwhere(np.isnan(table.X)).tolist() == [[3, 1]]
    assert set(table.y) == {"red fox", "Na"}


@pytest.mark.parametrize(("delimiter", "mark", "other_mark"), [";,.", ";.,", "\t.,", "\t,.", " .,"])
def test_ambiguous_thousands_separator_needs_decimal(read, delimiter, mark, other_mark):
    text = f"735/4/a\n1{mark}065/2/b\n12/3/a\n90/3/b\n".replace("/", delimiter)
    with pytest.raises(
        ValueError, match=rf"ambiguous .*'1\{mark}065'.* line 2, column 1.*decimal="
    ):
        read(text)
    assert read(text, decimal=other_mark).X[:, 0].tolist() == [735, 1065, 12, 90]
    assert read(text, decimal=mark).X[:, 0].tolist() == [735, 1.065, 12, 90]
    assert read(text.replace("4", f"4{mark}5")).X[1, 0] == 1.065


@pytest.mark.parametrize(
    ("delimiter", "cell", "expected"),
    [
        (",", '"1,065"', 1065),
        (",", '"1,234,567.5"', 1234567.5),
        (",", "1.065", 1.065),
        (";", "1.234,5", 1234.5),
        (";", "1.234.567", 1234567),
        (";", "1\xa0234,5", 1234.5),
        ("\t", "1'234.5", 1234.5),
    ],
)
def test_unambiguous_thousands_separator(read, delimiter, cell, expected):
    rows = [["735", "a"], [cell, "b"], ["12", "a"], ["90", "b"]]
    assert read("\n".join(map(delimiter.join, rows))).X[:, 0].tolist() == [735, expected, 12, 90]


def test_cells_outside_sample_are_checked(read, monkeypatch):
    monkeypatch.setattr(csv_format, "MAX_SAMPLE_BYTES", 100)
    monkeypatch.setattr(tokenizer, "BLOCK_BYTES", 500)
    head, tail = (
        "# a preamble\n" * 30 + "a\tb\tc\n" + "735\t\tx\n2\t\ty\n3\t\ty\n" * 301,
        "4\t\tx\n" * 500,
    )
    assert read(f"{head}2,5\t\tx\n{tail}").X[903].tolist() == [2.5]
    assert read(f"{head}2\t7\tx\n{tail}").X[903].tolist() == [2, 7]
    for row, cause in (
        ("1.065\t\tx", "ambiguous"),
        ("x\t\tx", "non-num"),
        ("1\t\t", "missing label"),
    ):
        with pytest.raises(ValueError, match=f"{cause}.* line 935"):
            read(f"{head}{row}\n{tail}")


def test_names_are_found_above_units_and_in_comment(read):
    for text in "size,weight,lean,class\ncm,kg,mm,name\n" + BODY, "# " + CLEAN:
        assert read(text).feature_names == ["size", "weight", "lean"]
    assert read(VARIANTS["line break in a name"]).feature_names[0] == "size\n(cm)"


def test_delimiter_that_gives_most_numbers_is_chosen(read):
    assert read(BODY.replace("owl", "1;2").replace("red fox", "x;3")).X.shape == X.shape


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("preamble", ["", "color,shape,edible\n", "Fungi\n\ncolor,shape,edible\n"])
def test_table_without_numbers(read, delimiter, preamble):
    rows = [[color, shape, label] for color in "rgb" for shape in "xy" for label in "pq"]
    text = preamble + "".join(",".join(row) + "\n" for row in rows)
    table = read(text.replace(",", delimiter), label=3)
    assert np.column_stack([table.X, table.y]).tolist() == rows
    assert table.feature_names == (["color", "shape"] if preamble else None)


@pytest.mark.parametrize("values", [["#ff0000", "#a0ff00"], ["@al", "@bo"], ["1|2|5", "3|4|5"]])
def test_first_column_may_resemble_comment_or_delimiter(read, values):
    rows = [[values[index % 2], index % 7, "pqq"[index % 3]] for index in range(30)]
    table = read("tag,x,class\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert np.column_stack([table.X, table.y]).tolist() == rows


def test_lines_inside_quotes_are_not_sampled_as_rows(read, monkeypatch):
    monkeypatch.setattr(csv_format, "MAX_SAMPLE_BYTES", 500)
    rows = (
        f'"Good; {index}\nbut, no\n\n1,2\n# 3",{index % 7},{index % 2}\n' for index in range(300)
    )
    table = read("review,x,class\n" + "".join(rows))
    assert table.X[:, 0].tolist() == [index % 7 for index in range(300)]


def test_column_name_in_options_implies_header(read):
    text = "a,b,c\nx,u,p\ny,v,q\nz,w,r\n"
    assert read(text, label="c").y.tolist() == ["p", "q", "r"]
    with pytest.raises(ValueError, match="may be a header"):
        read(text, label=3)


def test_first_row_without_numbers_is_not_a_header(read):
    text = "high,5more,no\n" + "high,2,no\nlow,3,yes\nlow,5more,no\nhigh,4,yes\n" * 6
    table = read(text, label=3)
    assert table.feature_names is None and np.asarray(table.X)[0].tolist() == ["high", "5more"]


@given(
    st.lists(st.text('ab ,;"\n\t#é\0', max_size=70), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.floats(-1e100, 1e100),
)
def test_reads_what_csv_module_writes(cells, delimiter, quoting, number):
    rows = [[0.5, "plain", "p"], [0.25, "plain", "q"]] * 40
    rows += [[number, f"<{cell}>", "p"] for cell in cells]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([["x", "t", "class"], *rows])
    file.seek(0)
    expected = [[value, " ".join(text.split())] for value, text, _ in rows]
    assert np.asarray(hlmnn.read_table(file, keep=["x", "t"]).X).tolist() == expected


def test_mutated_file_gives_every_row_or_clear_error():
    generator, n_read = np.random.default_rng(0), 0
    sources = [text.encode() for text in VARIANTS.values()]
    for _ in range(1000):
        content = bytearray(sources[generator.integers(len(sources))])
        for _ in range(generator.integers(1, 3)):
            start = generator.integers(len(content))
            # Line breaks stay: a row that is joined to a comment becomes part of it.
            end = start + (generator.integers(2) if content[start] not in b"\r\n" else 0)
            content[start:end] = generator.choice([*',;"\t .e-7x?\n\0', ""]).encode()
        try:
            table = hlmnn.read_table(io.BytesIO(content))
        except ValueError as error:
            assert str(error).startswith("the table: "), content
        else:
            n_read += 1
            assert len(table.X) == len(table.y) >= len(X), content
    assert n_read > 100
