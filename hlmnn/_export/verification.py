"""Compile a header with the host's C compiler, and compare its predictions with Python's."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._estimators.classifier import ClassifierMixin
from .probes import convert_to_table, generate_probes

COMPILERS = "cc", "gcc", "clang"
MIN_PROBES, MAX_PROBES = 1000, 5000
MAX_BYTES_READ = 10**10  # each probe reads all constants; this keeps the run to seconds

DRIVER = """\
#include "model.h"
#include <stdio.h>

int main(void)
{{
    static float features[{upper}_N_FEATURES], outputs[1 + {upper}_N_CLASSES];
    FILE *input = fopen("inputs.bin", "rb"), *output = fopen("outputs.bin", "wb");
    while (fread(features, sizeof features, 1, input)) {{
        outputs[0] = (float){name}_predict(features);
        {name}_predict_proba(features, outputs + 1);
        fwrite(outputs, sizeof outputs, 1, output);
    }}
    return fclose(output);
}}
"""


class Comparison(NamedTuple):
    n_rows: int
    n_different_labels: int
    mean_probability_error: float  # of each row's largest absolute difference


def find_compiler() -> str | None:
    return next(filter(None, map(shutil.which, COMPILERS)), None)


def compare_predictions(
    model: ClassifierMixin, header: str, name: str, constant_bytes: int, compiler: str
) -> Comparison:
    n_rows = min(max(MAX_BYTES_READ // (constant_bytes + 1), MIN_PROBES), MAX_PROBES)
    inputs = generate_probes(model, n_rows)
    with tempfile.TemporaryDirectory(prefix="hlmnn-") as directory:
        Path(directory, "model.h").write_text(header)
        Path(directory, "main.c").write_text(DRIVER.format(name=name, upper=name.upper()))
        inputs.tofile(Path(directory, "inputs.bin"))
        program = str(Path(directory, "main.exe"))
        for command in [compiler, "-std=c99", "-O2", "main.c", "-o", program], [program]:
            result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
            if result.returncode:
                raise ValueError(
                    f"{command[0]} exited with {result.returncode}: {result.stderr:.500}"
                )
        outputs = np.fromfile(Path(directory, "outputs.bin"), np.float32).reshape(n_rows, -1)
    expected = model.predict_proba(convert_to_table(model, inputs))
    return Comparison(
        n_rows,
        int(np.count_nonzero(outputs[:, 0] != expected.argmax(axis=1))),
        float(np.abs(outputs[:, 1:] - expected).max(axis=1).mean()),
    )
