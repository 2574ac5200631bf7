"""The text kernels, against Python's `float` and `bytes`."""

import math
import re
from decimal import Decimal, localcontext

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def parse_cells(kernels, cells, mark="."):
    ends = np.cumsum([len(cell) for cell in cells], dtype=np.intp)
    return kernels.parse_decimals("".join(cells).encode(), np.append(0, ends[:-1]), ends, mark)


def test_values_are_correctly_rounded(kernels):
    generator = np.random.default_rng(0)
    values = generator.normal(size=2000) * 10.0 ** generator.integers(-12, 25, 2000)
    values = [*values.tolist(), 5e-324, 1.7976931348623157e308, -0.0, 2.0**53]
    cells = [format(value, spec) for value in values for spec in ("", ".18e", ".6g", ".25e")]
    with localcontext(prec=19):  # the 19-digit numbers nearest to a rounding boundary
        cells += [str(Decimal(value) + Decimal(math.ulp(value) / 2)) for value in values]
    cells += ["9007199254740993", "0.000000000000000000001234", "1e400", "1e-99999999999"]
    expected = np.array(list(map(float, cells)))
    assert parse_cells(kernels, cells).tobytes() == expected.tobytes()


@pytest.mark.parametrize("mark", [".", ",", ""])
def test_other_cells_are_nan(kernels, mark):
    generator = np.random.default_rng(0)
    alphabet = [*'0011999.,eE+- "_\0', "nan", "inf"]
    cells = ["".join(generator.choice(alphabet, size)) for size in generator.integers(7, size=4000)]
    cells += ["0" * 30, "1" * 64, "1" * 65, ""]
    cells += ["1" * index + other + "2" * 9 for index in range(10) for other in "/:\0x"]
    mantissa = rf"\d+[{mark}]?\d*|[{mark}]\d+" if mark else r"\d+"
    pattern = re.compile(rf'("?) *([+-]?({mantissa})([eE][+-]?\d+)?) *\1')
    matches = [len(cell) <= 64 and pattern.fullmatch(cell) for cell in cells]
    expected = [float(match[2].replace(",", ".")) if match else np.nan for match in matches]
    assert_array_equal(parse_cells(kernels, cells, mark), expected)


@pytest.mark.parametrize("n_cells", [0, 1, 3, 5000])
def test_vocabulary_gives_one_code_to_each_distinct_cell(kernels, n_cells):
    generator, vocabulary = np.random.default_rng(0), kernels.Vocabulary()
    values = ["a" * length + last for length in range(70) for last in ("", "\0", "é")]
    values += [*map(str, range(3000)), "long" * 9000]
    blocks = [
        [values[index] for index in generator.integers(len(values), size=n_cells)] for _ in range(3)
    ]
    codes = []
    for cells in blocks:
        offsets = np.cumsum([0, *(len(cell.encode()) for cell in cells)], dtype=np.intp)
        codes += vocabulary.encode_cells(
            "".join(cells).encode(), offsets[:-1], offsets[1:]
        ).tolist()
    distinct = vocabulary.get_cells()
    assert [distinct[code] for code in codes] == [cell for cells in blocks for cell in cells]
    assert len(set(distinct)) == len(distinct) == len(set(codes))
